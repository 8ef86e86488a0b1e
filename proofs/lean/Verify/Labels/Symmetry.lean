import Verify.Labels.Rules

/-!
# Symmetry

A renaming of the nodes that keeps the edges, the weights and the stream maps games to games of the same cost. In
c = f(a, b), the sources can swap names. So "a red, b blue" is reached at the same costs as "b red, a blue".
-/

namespace Verify.Labels

/-- The nodes that `σ` takes into `A`. -/
def preimage (σ : Nat → Nat) (A : Nodes) : Nodes := ⟨fun u => σ u ∈ A⟩

@[simp, grind norm] theorem mem_preimage {σ : Nat → Nat} {A : Nodes} {u : Nat} : u ∈ preimage σ A ↔ σ u ∈ A := .rfl

theorem Weights.preimage_le (W : Weights) {σ τ : Nat → Nat} (inverse : ∀ v, τ (σ v) = v)
    (kept : ∀ v, W {τ v} = W {v}) (A : Nodes) : W (preimage σ A) ≤ W A := by
  induction A using Nodes.induction W.n with | _ A ih
  by_cases left : ∃ u ∈ A, u < W.n
  · obtain ⟨u, mem, below⟩ := left
    replace ih := ih u mem below
    have := W.cover (preimage σ A) (preimage σ (A \ {u})) {τ u}
    have := W.pack (A \ {u}) {u} A
    have := kept u
    omega
  · refine Nat.le_trans (Nat.le_of_eq (W.eq_zero _ fun u mem below => ?_)) (Nat.zero_le _)
    have := kept (σ u)
    rwa [inverse, W.single, W.single, if_pos below, if_neg fun h => left ⟨_, mem, h⟩] at this

namespace Rules
variable {G : Rules} {σ τ : Nat → Nat} {R B R' B' R'' B'' : Nodes} {k c t : Int} {u v : Nat}

/-- The rules treat the two nodes alike, edges apart. -/
def Alike (G : Rules) (u v : Nat) : Prop :=
  (u < G.n ↔ v < G.n) ∧ G.sizeOf u = G.sizeOf v ∧ G.costOf u = G.costOf v ∧ (u ∈ G.stored ↔ v ∈ G.stored) ∧
    (u ∈ G.emitted ↔ v ∈ G.emitted) ∧ (u ∈ G.streamed ∨ v ∈ G.streamed → u = v)

/-- `σ` is an automorphism, and `τ` its inverse. -/
structure IsSymmetry (G : Rules) (σ τ : Nat → Nat) : Prop where
  left : ∀ v, τ (σ v) = v
  right : ∀ v, σ (τ v) = v
  edges : ∀ u v, σ u ∈ G.parents (σ v) ↔ u ∈ G.parents v
  alike : ∀ v, G.Alike (σ v) v

namespace IsSymmetry
variable (s : G.IsSymmetry σ τ)
include s

theorem symm : G.IsSymmetry τ σ where
  left := s.right
  right := s.left
  edges u v := by rw [← s.edges, s.right, s.right]
  alike v := by have := s.alike (τ v); rw [s.right] at this; unfold Alike at *; grind

theorem total (w : Nat → Nat) (kept : ∀ u v, G.Alike u v → w u = w v) (A : Nodes) :
    Weights.total ⟨G.n, w⟩ (preimage σ A) = Weights.total ⟨G.n, w⟩ A := by
  have le {σ τ} (s : G.IsSymmetry σ τ) := Weights.preimage_le ⟨G.n, w⟩ s.left fun v => by
    simp only [Weights.single, kept _ _ (s.symm.alike v), (s.symm.alike v).1]
  refine Nat.le_antisymm (le s A) ?_
  have := le s.symm (preimage σ A)
  rwa [show preimage τ (preimage σ A) = A from Nodes.ext (by simp [s.right])] at this

theorem size (A : Nodes) : G.size (preimage σ A) = G.size A := s.total _ (fun _ _ h => h.2.1) A

theorem cost (A : Nodes) : G.cost (preimage σ A) = G.cost A := s.total _ (fun _ _ h => h.2.2.1) A

theorem single (v : Nat) : {τ v} = preimage σ {v} := by
  have := s.left; have := s.right; exact Nodes.ext

theorem parents (v : Nat) : G.parents (τ v) = preimage σ (G.parents v) :=
  Nodes.ext fun u => by rw [← s.edges, s.right]; rfl

theorem emitted : preimage σ G.emitted = G.emitted := Nodes.ext fun v => (s.alike v).2.2.2.2.1

theorem counted (A : Nodes) : G.size (preimage σ A \ G.emitted) = G.size (A \ G.emitted) := by
  rw [← s.size (A \ G.emitted)]
  exact congrArg (fun E => G.size (preimage σ A \ E)) s.emitted.symm

theorem above {X : Nodes} (mem : u ∈ G.above (preimage σ X)) : σ u ∈ G.above X := by
  obtain ⟨v, mem, h⟩ := mem
  refine ⟨σ v, mem, ?_⟩
  clear mem
  induction h with
  | parent h => exact .parent ((s.edges _ _).2 h)
  | step _ h ih => exact ih.step ((s.edges _ _).2 h)

theorem inTurn {X : Nodes} (turn : G.InTurn v X) : G.InTurn (τ v) (preimage σ X) := by
  obtain ⟨node, again, order⟩ := turn
  have ⟨below, size, _, stored, _, streamed⟩ := s.symm.alike v
  refine ⟨by rwa [below, stored], fun h => ?_, fun h u mem late => ?_⟩
  · have := again (s.right v ▸ s.above h)
    unfold Repeatable at *
    grind
  · have same := streamed (.inl h)
    have fixed := (s.alike u).2.2.2.2.2 (.inr late)
    rw [same] at h ⊢
    exact order h u (fixed ▸ mem.imp_right s.above) late

theorem canMake (room : G.CanMake R v) : G.CanMake (preimage σ R) (τ v) := by
  obtain ⟨before, over, sliding, after⟩ := room
  rw [← s.size] at before after
  refine ⟨?_, τ over, fun h => sliding ((s.symm.edges _ _).1 h), ?_⟩ <;> simpa only [s.single, s.parents]

theorem reaches (h : G.Reaches R B k c t) : G.Reaches (preimage σ R) (preimage σ B) k c t := by
  have mem {v} {A : Nodes} (h : v ∈ A) : τ v ∈ preimage σ A := by rwa [mem_preimage, s.right]
  induction h with
  | start none sources fits le =>
    exact .start (fun _ => none _) (fun v h => (s.alike v).2.2.2.1.1 (sources _ h)) (by rwa [s.counted]) le
  | load u red counted fits _ ih =>
    exact .load (τ u) (mem red) (mt (s.symm.alike u).2.2.2.2.1.1 counted) (by rwa [s.size])
      (by rw [s.single, s.size]; exact ih)
  | store u blue fits _ ih =>
    exact .store (τ u) (mem blue) (by rwa [s.counted]) (by rw [s.single, s.counted]; exact ih)
  | make v red turn room _ ih =>
    exact .make (τ v) (mem red) (s.inTurn turn) (s.canMake room) (by rw [s.single, s.parents, s.cost]; exact ih)

end IsSymmetry

/-- The number of sinks that a position has yet to emit. -/
noncomputable def emits (G : Rules) (B : Nodes) : Nat := Weights.ones G.n (B ∩ G.emitted)

/-- The two positions are reached at the same costs. -/
structure Similar (G : Rules) (R B R' B' : Nodes) : Prop where
  reaches : ∀ {k c t}, G.Reaches R B k c t ↔ G.Reaches R' B' k c t
  emits : G.emits B = G.emits B'

theorem Similar.refl : G.Similar R B R B := ⟨.rfl, rfl⟩

theorem Similar.trans (first : G.Similar R B R' B') (second : G.Similar R' B' R'' B'') : G.Similar R B R'' B'' :=
  ⟨first.reaches.trans second.reaches, first.emits.trans second.emits⟩

/-- **Symmetry.** -/
theorem IsSymmetry.similar (s : G.IsSymmetry σ τ) : G.Similar R B (preimage σ R) (preimage σ B) := by
  have back (A) : preimage τ (preimage σ A) = A := Nodes.ext (by simp [s.right])
  refine ⟨⟨s.reaches, fun h => by simpa only [back] using s.symm.reaches h⟩, ?_⟩
  exact (s.total _ (fun _ _ _ => rfl) _).symm.trans
    (congrArg (fun E => Weights.ones G.n (preimage σ B ∩ E)) s.emitted)

def swap (u v w : Nat) : Nat := if w = u then v else if w = v then u else w

/-- Nodes with the same parents and the same children are *interchangeable*. -/
theorem isSymmetry_swap (alike : G.Alike u v) (parents : G.parents u = G.parents v)
    (children : ∀ w, u ∈ G.parents w ↔ v ∈ G.parents w) : G.IsSymmetry (swap u v) (swap u v) where
  left := by grind [swap]
  right := by grind [swap]
  edges a b := by
    rw [show G.parents (swap u v b) = G.parents b by grind [swap]]
    have := children b
    grind [swap]
  alike w := by
    unfold swap
    split
    · subst w; unfold Alike at *; grind
    · split
      · subst w; exact alike
      · simp [Alike]

end Rules
end Verify.Labels

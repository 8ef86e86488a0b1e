import Verify.Definitions

/-!
# Sets of nodes, and their weights

The lemmas about labels speak of sets, and the checker of bit masks that stand for them. A set is a predicate, and
`grind` turns any statement about sets into one about their members.

The weight of a set is the sum of its members' weights. Every count in the proofs is put together from a few
inequalities, such as `W.cover A B C : W A ≤ W B + W C`, whose conditions (here `A ⊆ B ∪ C`) are left to `sets`.
-/

namespace Verify.Labels

/-- Settle a statement about sets. Few need arithmetic, and `grind` is much quicker without it. -/
macro "sets" : tactic =>
  `(tactic| first | grind -ring -linarith -lia -ac -order -ext -funext -funCC -mbtc -inj -lookahead only | grind)

structure Nodes where
  has : Nat → Prop

namespace Nodes
variable {A B : Nodes} {u v : Nat}

instance : Membership Nat Nodes := ⟨has⟩
instance : EmptyCollection Nodes := ⟨⟨fun _ => False⟩⟩
instance : Singleton Nat Nodes := ⟨fun v => ⟨(· = v)⟩⟩
instance : Union Nodes := ⟨fun A B => ⟨fun u => u ∈ A ∨ u ∈ B⟩⟩
instance : Inter Nodes := ⟨fun A B => ⟨fun u => u ∈ A ∧ u ∈ B⟩⟩
instance : SDiff Nodes := ⟨fun A B => ⟨fun u => u ∈ A ∧ u ∉ B⟩⟩
instance : HasSubset Nodes := ⟨fun A B => ∀ u, u ∈ A → u ∈ B⟩

@[simp, grind norm] theorem mem_mk {p : Nat → Prop} : u ∈ mk p ↔ p u := .rfl
@[simp, grind norm] theorem mem_empty : u ∈ (∅ : Nodes) ↔ False := .rfl
@[simp, grind norm] theorem mem_singleton : u ∈ ({v} : Nodes) ↔ u = v := .rfl
@[simp, grind norm] theorem mem_union : u ∈ A ∪ B ↔ u ∈ A ∨ u ∈ B := .rfl
@[simp, grind norm] theorem mem_inter : u ∈ A ∩ B ↔ u ∈ A ∧ u ∈ B := .rfl
@[simp, grind norm] theorem mem_diff : u ∈ A \ B ↔ u ∈ A ∧ u ∉ B := .rfl
@[grind norm] theorem subset_iff : A ⊆ B ↔ ∀ u, u ∈ A → u ∈ B := .rfl

theorem Subset.refl : A ⊆ A := fun _ h => h

theorem ext (same : ∀ u, u ∈ A ↔ u ∈ B := by sets) : A = B :=
  congrArg mk (funext fun u => propext (same u))

end Nodes

/-- A weight for each of the first `n` nodes. The others weigh nothing. -/
structure Weights where
  n : Nat
  of : Nat → Nat

namespace Weights

open Classical in
noncomputable def total (W : Weights) (A : Nodes) : Nat := W.n.rec 0 fun v sum => sum + if v ∈ A then W.of v else 0

noncomputable instance : CoeFun Weights fun _ => Nodes → Nat := ⟨total⟩

open Classical in
theorem total_succ (n : Nat) (w : Nat → Nat) (A : Nodes) :
    total ⟨n + 1, w⟩ A = total ⟨n, w⟩ A + if n ∈ A then w n else 0 := rfl

variable (W : Weights) (A B C D : Nodes)

/-- Each node counts at least as often on the right as on the left. -/
theorem exchange (h : ∀ u, (u ∈ A ∨ u ∈ B → u ∈ C ∨ u ∈ D) ∧ (u ∈ A → u ∈ B → u ∈ C ∧ u ∈ D) := by sets) :
    W A + W B ≤ W C + W D := by
  obtain ⟨n, w⟩ := W
  induction n with
  | zero => exact Nat.le_refl _
  | succ n ih => have := h n; clear h; simp only [total_succ]; grind

theorem single (v : Nat) : W {v} = if v < W.n then W.of v else 0 := by
  obtain ⟨n, w⟩ := W
  induction n with
  | zero => rfl
  | succ n ih => rw [total_succ, ih]; grind

theorem eq_zero (h : ∀ u ∈ A, u < W.n → W.of u = 0 := by sets) : W A = 0 := by
  obtain ⟨n, w⟩ := W
  induction n with
  | zero => rfl
  | succ n ih => rw [total_succ, ih (by grind)]; grind

@[simp] theorem empty : W ∅ = 0 := W.eq_zero ∅

theorem cover (h : A ⊆ B ∪ C := by sets) : W A ≤ W B + W C := by
  simpa using W.exchange A ∅ B C

theorem pack (h : ∀ u, (u ∈ A ∨ u ∈ B → u ∈ C) ∧ (u ∈ A → u ∉ B) := by sets) : W A + W B ≤ W C := by
  simpa using W.exchange A B C ∅

theorem mono (h : A ⊆ B := by sets) : W A ≤ W B := by
  simpa using W.cover A B ∅

theorem split (h : ∀ u, (u ∈ A ↔ u ∈ B ∨ u ∈ C) ∧ (u ∈ B → u ∉ C) := by sets) : W A = W B + W C :=
  Nat.le_antisymm (W.cover A B C) (W.pack B C A)

/-- The weights that count the first `n` nodes. -/
def ones (n : Nat) : Weights := ⟨n, fun _ => 1⟩

theorem ones_lt {n u : Nat} {A B : Nodes} (below : u < n) (h : A ⊆ B ∧ u ∈ B ∧ u ∉ A := by sets) :
    ones n A < ones n B := by
  have := (ones n).pack A {u} B
  have : ones n {u} = 1 := ((ones n).single u).trans (if_pos below)
  omega

end Weights

theorem Weights.total_eq (W : Weights) (set : Nat → Bool) :
    W ⟨(set ·)⟩ = sumTo W.n fun v => if set v then W.of v else 0 := by
  obtain ⟨n, w⟩ := W
  induction n with
  | zero => rfl
  | succ n ih => rw [total_succ, ih]; simp [sumTo, List.range_succ]

theorem Weights.le_sum (W : Weights) (A : Nodes) : W A ≤ sumTo W.n W.of :=
  Nat.le_trans (W.mono A _) (Nat.le_of_eq (W.total_eq fun _ => true))

theorem Weights.single_le (W : Weights) (v : Nat) : W {v} ≤ W.of v := by
  rw [W.single]; split <;> omega

/-- Induction by taking out any one of the first `n` nodes. -/
theorem Nodes.induction (n : Nat) {P : Nodes → Prop} (step : ∀ A, (∀ u ∈ A, u < n → P (A \ {u})) → P A) (A : Nodes) :
    P A :=
  step A fun u _ _ => induction n step (A \ {u})
termination_by Weights.ones n A
decreasing_by exact Weights.ones_lt ‹u < n›

/-- The set has a property that it loses with any one of its members. -/
def Minimal (P : Nodes → Prop) (A : Nodes) : Prop := P A ∧ ∀ u ∈ A, ¬ P (A \ {u})

theorem Minimal.empty {P : Nodes → Prop} (h : P ∅) : Minimal P ∅ := ⟨h, nofun⟩

theorem exists_minimal (n : Nat) (P : Nodes → Prop) (A : Nodes) (below : ∀ u ∈ A, u < n) (h : P A) :
    ∃ B, B ⊆ A ∧ Minimal P B := by
  induction A using Nodes.induction n with | _ A ih
  by_cases smaller : ∃ u ∈ A, P (A \ {u})
  · obtain ⟨u, mem, h⟩ := smaller
    obtain ⟨B, sub, minimal⟩ := ih u mem (below u mem) (fun v h => below v h.1) h
    exact ⟨B, fun v h => (sub v h).1, minimal⟩
  · exact ⟨A, Nodes.Subset.refl, h, fun u mem h => smaller ⟨u, mem, h⟩⟩

end Verify.Labels

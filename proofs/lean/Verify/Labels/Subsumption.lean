import Verify.Labels.Cover

/-!
# Subsumption

A game that has computed much contains a game that has computed less. If memory can hold all values, the smaller game
can end with any values that it has made. Take the chain a, b, c, d, with a in memory. From a game that ends with d
blue, leave out c and d, and store b in place of d. That game ends with b blue, and is no dearer.

So the claim of one label can follow from that of another with fewer values and ancestors, which *subsumes* it.
A value that is left out can hand its pebbles to a parent, its *stand-in*, which was red whenever it was computed.
-/

namespace Verify.Labels
open Mask

variable {G : Rules}

/-- A game is cut down to the nodes `inside`. Each of the `standIns` makes the moves of the child that it `replaces`. -/
structure Cut (G : Rules) where
  (inside standIns : Nodes)
  replaces : Nat → Nat
  closed : ∀ v ∈ inside, G.parents v ⊆ inside
  child : ∀ u ∈ standIns, u ∈ inside ∧ u ∈ G.parents (replaces u) ∧ replaces u ∉ inside ∧ replaces u ∉ G.emitted
  distinct : ∀ u ∈ standIns, ∀ w ∈ standIns, replaces u = replaces w → u = w

namespace Cut
variable (C : Cut G)

/-- The values that hold the pebbles of `T` in the smaller game. -/
def of (T : Nodes) : Nodes := ⟨fun u => u ∈ T ∧ u ∈ C.inside ∨ u ∈ C.standIns ∧ C.replaces u ∈ T⟩

@[grind norm] theorem mem_of {T : Nodes} {u : Nat} :
    u ∈ C.of T ↔ u ∈ T ∧ u ∈ C.inside ∨ u ∈ C.standIns ∧ C.replaces u ∈ T := .rfl

theorem facts : ∀ u ∈ C.standIns, u ∈ C.inside ∧ u ∈ G.parents (C.replaces u) ∧ C.replaces u ∉ C.inside ∧
    C.replaces u ∉ G.emitted ∧ C.replaces u ∉ G.stored ∧ u ∉ G.emitted := fun u mem => by
  have := C.child u mem
  have := G.parent this.2.1
  sets

theorem size_le (unit : G.UnitSizes) (T : Nodes) : G.size (C.of T) ≤ G.size T := by
  induction T using Nodes.induction G.n with | _ T ih
  by_cases some : ∃ u ∈ C.standIns, C.replaces u ∈ T
  · obtain ⟨u, stands, mem⟩ := some
    have ⟨_, parent, outside, _⟩ := C.child u stands
    replace ih := ih _ mem (G.parent parent).2.1
    have := C.distinct u stands
    have := G.size.cover (C.of T) (C.of (T \ {C.replaces u})) {u}
    have := G.size.pack (T \ {C.replaces u}) {C.replaces u} T
    have := unit.single (G.parent parent).1
    have := unit.single (G.parent parent).2.1
    omega
  · exact G.size.mono _ _ fun u h => h.elim (·.1) fun h => (some ⟨u, h⟩).elim

/-- The smaller game stores the values `S` as soon as they are made. It saves what was due outside `Y`. -/
theorem reaches {R B S Y : Nodes} {k c t : Int} (h : G.Reaches R B k c t) (unit : G.UnitSizes)
    (roomy : ∀ A, G.size A ≤ G.memory) (stored : S ⊆ C.inside ∧ C.inside \ (S \ G.stored) ⊆ Y)
    (paid : ∀ u ∈ C.standIns, u ∈ S ∨ C.replaces u ∈ Y) :
    G.Reaches (C.of R) (C.of B ∪ S ∩ (R ∪ B ∪ G.above (R ∪ B))) k (c - G.cost ((R ∪ B ∪ G.above (R ∪ B)) \ C.inside))
      (t - G.size (G.due R B \ Y) + G.size ((S ∩ (R ∪ B ∪ G.above (R ∪ B))) \ (G.emitted ∪ G.stored))) := by
  have facts := C.facts
  have above (X) : ∀ u ∈ C.standIns, C.replaces u ∈ X → u ∈ G.above X :=
    fun u stands mem => G.parents_above mem u (facts u stands).2.1
  induction h with
  | @start R B =>
    clear above
    have := G.above_sources (A := R ∪ B) (by sets)
    have := G.size.eq_zero (G.due R B \ Y) (by unfold Rules.due; sets)
    have := G.cost.eq_zero ((R ∪ B ∪ G.above (R ∪ B)) \ C.inside) fun u _ _ => (G.source (by sets)).2.2.2
    exact .start (by sets) (by sets) (roomy _) (by omega)
  | @load R B _ _ _ x red counted fits _ ih =>
    clear above
    have same : R \ {x} ∪ (B ∪ {x}) = R ∪ B := Nodes.ext
    rw [same] at ih
    have := G.size.cover (G.due R B \ Y) (G.due (R \ {x}) (B ∪ {x}) \ Y) ({x} ∩ (G.stored \ Y))
      (by unfold Rules.due; rw [same]; sets)
    have := G.size.pack ({x} ∩ (G.stored \ Y)) ({x} \ (G.stored \ Y)) {x}
    have := C.size_le unit ({x} \ (G.stored \ Y))
    exact ih.loads (C.of ({x} \ (G.stored \ Y))) (Nat.le_trans (C.size_le unit R) fits)
  | @store R B _ _ _ x blue _ _ ih =>
    replace above := above (R ∪ B)
    rw [show R ∪ {x} ∪ B \ {x} = R ∪ B from Nodes.ext] at ih
    have := G.due_store (R := R) blue
    have := G.size.cover (G.due R B \ Y) (G.due (R ∪ {x}) (B \ {x}) \ Y) (({x} \ G.emitted) \ Y)
    have := G.size.pack (({x} \ G.emitted) \ Y) (({x} \ G.emitted) ∩ Y) ({x} \ G.emitted)
    have := G.size.mono (C.of ({x} ∩ Y) \ G.emitted) (C.of (({x} \ G.emitted) ∩ Y))
    have := C.size_le unit (({x} \ G.emitted) ∩ Y)
    exact ih.stores (C.of ({x} ∩ Y)) (roomy _)
  | @make R B k c t v red turn room _ ih =>
    replace above := above (R ∪ B)
    have loop := G.no_loop v
    have reads := G.parents_above (X := R ∪ B) (.inl red)
    have due := G.size.mono (G.due R B \ Y) (G.due ((R ∪ G.parents v) \ {v}) B \ Y)
      fun u h => ⟨G.due_make turn.node.2 u h.1, h.2⟩
    obtain ⟨X, earlier, fewer, more⟩ : ∃ X, (R ∪ G.parents v) \ {v} ∪ B ∪ G.above ((R ∪ G.parents v) \ {v} ∪ B) = X ∧
        X ⊆ R ∪ B ∪ G.above (R ∪ B) ∧ R ∪ B ∪ G.above (R ∪ B) ⊆ X ∪ {v} := by
      have := G.above_mono ((R ∪ G.parents v) \ {v} ∪ B) (R ∪ B)
      have := G.above_undone R B v
      exact ⟨_, rfl, by sets, by sets⟩
    rw [earlier] at ih
    clear earlier paid
    have := G.size.pack ((S ∩ X) \ (G.emitted ∪ G.stored)) (((S ∩ {v}) \ X) \ G.emitted)
      ((S ∩ (R ∪ B ∪ G.above (R ∪ B))) \ (G.emitted ∪ G.stored)) (by have := turn.node.2; sets)
    have := G.cost.cover ((R ∪ B ∪ G.above (R ∪ B)) \ C.inside) (X \ C.inside) ({v} \ C.inside)
    by_cases inside : v ∈ C.inside
    · have parents := C.closed v inside
      have := G.cost.eq_zero ({v} \ C.inside)
      suffices h : G.Reaches (C.of R) (C.of B ∪ S ∩ X) k (c - G.cost ((R ∪ B ∪ G.above (R ∪ B)) \ C.inside))
          (t - G.size (G.due R B \ Y) + G.size ((S ∩ X) \ (G.emitted ∪ G.stored))) from
        h.stores ((S ∩ {v}) \ X) (roomy _)
      by_cases stands : v ∈ C.standIns ∧ C.replaces v ∈ R
      · exact ih.mono
      · exact .make v (.inl ⟨red, inside⟩) turn.mono
          (room.swap (R \ C.inside) (C.of (R \ C.inside)) (C.size_le unit _)) ih.mono
    · have := G.cost.mono ({v} \ C.inside) {v}
      exact ih.mono

end Cut

variable {M : Type} [Mask M] (K : Masked G M)

/-- Each of the values that are left `out` takes as its stand-in the first parent that is still to be loaded. -/
@[specialize] def chooseStandIns (out loads : M) : M × List (Nat × Nat) :=
  foldNodes out (start := (empty, [])) fun (taken, pairs) v =>
    let free := (row K.parents v ∩ loads) \ taken
    if isEmpty free then (taken, pairs) else (taken ∪ single (first free), (first free, v) :: pairs)

@[specialize] def subsumesWith (small large : Label M) (inside standIns : M) (replaces : Nat → Nat) : Bool :=
  let above := K.above (large.red ∪ large.blue)
  let past := large.red ∪ large.blue ∪ above
  let loads := small.red \ (large.red ∪ standIns)
  let stores := (small.blue ∪ loads ∪ large.blue ∪ K.stored) ∩ inside
  let paid := inside \ (stores \ K.stored) ∪ unionOver (standIns \ stores) fun u => single (replaces u)
  (all standIns fun u => has inside u && has (row K.parents (replaces u)) u &&
    has ((large.red \ inside) \ K.emitted) (replaces u) && all standIns fun w => replaces u != replaces w || u == w) &&
  isEmpty ((inside \ K.stored) \ past ∪ loads ∩ K.emitted) && K.size.total small.red ≤ G.context &&
  small.calls ≤ large.calls + K.cost.total (past \ inside) &&
  small.transfers + K.size.total ((stores ∩ past) \ (K.emitted ∪ K.stored)) + K.size.total loads ≤
    large.transfers + K.size.total (K.due large.red large.blue above \ paid)

/-- **Subsumption:** whether the claim of the `large` label follows from that of the `small` one. -/
@[specialize] def subsumes (small large : Label M) : Bool :=
  let inside := small.red ∪ small.blue \ K.stored ∪ K.above (small.red ∪ small.blue)
  let chosen := chooseStandIns K ((large.red \ K.stored) \ inside) (small.red \ large.red)
  K.unit && G.n ≤ G.memory && subsumesWith K small large inside chosen.1 fun u => (recall u chosen.2).getD 0

theorem of_subsumes {small large : Label M} {k c t : Int} (h : subsumes K small large)
    (game : G.Reaches (nodes large.red) (nodes large.blue) k c t) : ∃ c' t' : Int,
    G.Reaches (nodes small.red) (nodes small.blue) k c' t' ∧
      small.calls + c' ≤ large.calls + c ∧ small.transfers + t' ≤ large.transfers + t := by
  simp only [subsumes, Bool.and_eq_true, decide_eq_true_eq] at h
  obtain ⟨⟨unit, room⟩, h⟩ := h
  replace unit := K.unit_sizes unit
  have roomy (A) : G.size A ≤ G.memory := Nat.le_trans (unit.le A) room
  obtain ⟨inside, U, g, h, closed, holds⟩ : ∃ inside U g, subsumesWith K small large inside U g ∧
      (∀ v ∈ nodes inside, G.parents v ⊆ nodes inside) ∧
      nodes small.red ∪ nodes small.blue \ G.stored ⊆ nodes inside := by
    refine ⟨_, _, _, h, ?_⟩
    simp only [nodes_union, nodes_diff, K.above_eq, K.stored_eq]
    exact ⟨fun v mem u parent => .inr (G.above_mono {v} _ (fun w same => by cases same; clear h; sets) u
      ⟨v, rfl, .parent parent⟩), fun _ h => .inl h⟩
  simp only [subsumesWith, Bool.and_eq_true, decide_eq_true_eq, all_iff, has_iff, isEmpty_iff, Sums.total_eq, K.due_eq,
    nodes_union, nodes_diff, nodes_inter, K.above_eq, K.stored_eq, K.emitted_eq, K.parents_eq, Bool.or_eq_true,
    bne_iff_ne, beq_iff_eq] at h
  obtain ⟨⟨⟨⟨pairs, within⟩, fits⟩, calls⟩, transfers⟩ := h
  let C : Cut G := ⟨nodes inside, nodes U, g, closed,
    fun u mem => have h := (pairs u mem).1; ⟨h.1.1, h.1.2, h.2.1.2, h.2.2⟩,
    fun u mem w other same => ((pairs u mem).2 w other).resolve_left (· same)⟩
  have red (u) (mem : u ∈ nodes U) : g u ∈ nodes large.red := (pairs u mem).1.2.1.1
  generalize hS : (nodes small.blue ∪ nodes small.red \ (nodes large.red ∪ nodes U) ∪ nodes large.blue ∪ G.stored) ∩
    nodes inside = S at transfers
  generalize hW : nodes (unionOver (M := M) _ _) = W at transfers
  have paid (u) (mem : u ∈ nodes U) : u ∈ S ∨ g u ∈ nodes inside \ (S \ G.stored) ∪ W :=
    Classical.or_iff_not_imp_left.2 fun out => .inr <| hW ▸ mem_unionOver.2 ⟨u, by
      simp only [nodes_union, nodes_diff, nodes_inter, K.stored_eq, hS]; exact ⟨mem, out⟩,
      by rw [nodes_single_of (red u mem)]; rfl⟩
  have cut := (C.reaches game unit roomy ⟨hS ▸ fun _ h => h.2, fun _ h => Or.inl h⟩ paid).keep_sources roomy
  refine ⟨_, _, cut.loads (nodes small.red \ (nodes large.red ∪ nodes U)) fits ?_ (Int.le_refl _), ?_, by omega⟩
  · subst hS
    simp only [Cut.of, C]
    clear cut paid hW transfers calls
    sets
  · simp only [C]; omega

end Verify.Labels

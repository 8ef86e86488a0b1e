import Verify.Labels.Masks
import Verify.Labels.Schedules
import Verify.Pebbling.Dag

/-!
# A game in masks

The parents and the ancestors of each node as masks, with the proof that they are right. The ancestors are worked out in
an order that nobody has to trust, and then tested: those of each node are its parents and theirs, and do not hold the
node itself. Only the true ancestors of a graph without cycles pass.
-/

namespace Verify.Labels
open Mask

variable {M : Type} [Mask M]

@[inline] def row (table : Array M) (v : Nat) : M := if h : v < table.size then table[v] else empty

structure Masked (G : Rules) (M : Type) [Mask M] where
  (parents ancestors : Array M)
  (stored streamed emitted : M)
  size : Sums G.size
  cost : Sums G.cost
  /-- Whether the proof counts slots, and so takes the steps of a game without weights. -/
  unit : Bool
  wide : G.n ≤ 64 * words M
  parents_eq : ∀ v, nodes (row parents v) = G.parents v
  ancestors_eq : ∀ v, nodes (row ancestors v) = G.above {v}
  stored_eq : nodes stored = G.stored
  streamed_eq : nodes streamed = G.streamed
  emitted_eq : nodes emitted = G.emitted
  unit_sizes : unit → G.UnitSizes

namespace Masked
variable {G : Rules} (K : Masked G M)

attribute [simp] parents_eq ancestors_eq stored_eq streamed_eq emitted_eq

@[specialize] def above (values : M) : M := unionOver (values \ K.stored) (row K.ancestors)

@[simp] theorem above_eq (values : M) : nodes (K.above values) = G.above (nodes values) := Nodes.ext fun u => by
  simp only [above, mem_unionOver, nodes_diff, stored_eq, ancestors_eq]
  exact ⟨fun ⟨v, mem, _, same, h⟩ => ⟨v, mem.1, same ▸ h⟩, fun ⟨v, mem, h⟩ => ⟨v, ⟨mem, h.made.2⟩, v, rfl, h⟩⟩

/-- Whether memory can hold these values. -/
@[inline] def holds (values : M) : Bool := K.size.total (values \ K.emitted) ≤ G.memory

@[simp] theorem holds_iff (values : M) : K.holds values ↔ G.size (nodes values \ G.emitted) ≤ G.memory := by
  simp [holds]

end Masked

theorem Rules.UnitSizes.le {G : Rules} (unit : G.UnitSizes) (A : Nodes) : G.size A ≤ G.n := by
  refine Nat.le_trans (G.size.le_sum A) (Nat.le_of_eq ?_)
  show ((List.range G.n).map G.sizeOf).sum = G.n
  rw [List.map_congr_left fun v mem => unit v (List.mem_range.1 mem)]
  simp [List.map_const']

theorem Rules.above_unique {G : Rules} {A : Nat → Nodes} (below : ∀ v, ∀ u ∈ G.parents v, u ∉ A u)
    (fixed : ∀ v u, u ∈ A v ↔ u ∈ G.parents v ∨ ∃ w ∈ G.parents v, u ∈ A w) (v : Nat) : A v = G.above {v} := by
  refine Nodes.ext fun u => ⟨fun mem => ⟨v, rfl, ?_⟩, ?_⟩
  · induction size : Weights.ones G.n (A v) using Nat.strongRecOn generalizing v with | _ _ ih
    obtain parent | ⟨w, parent, mem⟩ := (fixed v u).1 mem
    · exact .parent parent
    · refine .step (ih _ (size ▸ Weights.ones_lt (G.parent parent).1 ?_) w mem rfl) parent
      exact ⟨fun x h => (fixed v x).2 (.inr ⟨w, parent, h⟩), (fixed v w).2 (.inl parent), below v w parent⟩
  · rintro ⟨w, rfl, h⟩
    induction h with
    | parent h => exact (fixed _ u).2 (.inl h)
    | step _ h ih => exact (fixed _ u).2 (.inr ⟨_, h, ih⟩)

def ofTest (n : Nat) (test : Nat → Bool) : M := ofList ((List.range n).filter test)

theorem mem_ofTest {n v : Nat} {test : Nat → Bool} (wide : n ≤ 64 * words M) :
    v ∈ nodes (ofTest n test : M) ↔ v < n ∧ test v := by
  rw [ofTest, mem_ofList (by simp; omega)]; simp

variable {G : Game} (D : Pebbling.Dag G) (wide : G.n ≤ 64 * words M)

include D in
theorem proper_edges : ∀ v < G.n, ∀ u ∈ G.parents v, u < G.n ∧ u ≠ v := fun _ below _ mem =>
  have ranked := D.ranked ⟨below, mem⟩
  ⟨ranked.1, fun same => Nat.lt_irrefl _ (same ▸ ranked.2.1)⟩

include wide in
theorem nodes_sinks : nodes (ofTest G.n D.isSink : M) = ⟨G.IsSink⟩ :=
  Nodes.ext fun v => by rw [mem_ofTest wide, D.isSink_iff]; exact ⟨(·.2), fun h => ⟨h.1, h⟩⟩

def Masked.of (unit : Bool) : Outcome (Masked (.of G (proper_edges D)) M) := do
  have edges := proper_edges D
  let parents : Array M := .ofFn (n := G.n) fun v => ofList (G.parents v)
  have parents_eq (v) : nodes (row parents v) = (Rules.of G edges).parents v := Nodes.ext fun u => by
    by_cases below : v < G.n
    · simp [row, parents, Rules.of, below, mem_ofList (M := M) fun u h => Nat.lt_of_lt_of_le (edges v below u h).1 wide]
    · simp [row, parents, Rules.of, below]
  let ancestors : Array M := D.edges.foldl (init := .replicate G.n empty) fun table (u, v) =>
    let inherited := row table u ∪ single u
    table.modify v (· ∪ inherited)
  let ⟨size⟩ ← require (ancestors.size = G.n) "the ancestors are not those of the nodes"
  let ⟨fixed⟩ ← checkBelow G.n fun v => require (¬ has (row ancestors v) v ∧
    same (row ancestors v) (row parents v ∪ unionOver (row parents v) (row ancestors))) "an ancestor is missing"
  have ancestors_eq := (Rules.of G edges).above_unique (A := fun v => nodes (row ancestors v))
    (fun v u parent => mt has_iff.2 (fixed u (Rules.parent _ parent).1).1) fun v u => by
      by_cases below : v < G.n
      · simp only [eq_of_same (fixed v below).2, nodes_union, Nodes.mem_union, mem_unionOver, parents_eq]
      · simp [row, size, below, Rules.of]
  let sources (inputs : Inputs) : M := ofTest G.n fun v => G.inputs = inputs ∧ G.given v
  have sources_eq (inputs) : nodes (sources inputs) = ⟨fun v => G.inputs = inputs ∧ G.given v⟩ :=
    Nodes.ext fun v => by simp +contextual [sources, mem_ofTest wide, Game.given]
  let ⟨unit_sizes⟩ ← require (unit → ∀ v < G.n, G.size v = 1) "the labels count slots, but the game has sizes"
  return {
    parents, ancestors, unit, wide, parents_eq, ancestors_eq, unit_sizes, size := .of _, cost := .of _
    stored := sources .memory, stored_eq := sources_eq _, streamed := sources .stream, streamed_eq := sources_eq _
    emitted := if G.inputs = .memory then empty else ofTest G.n D.isSink
    emitted_eq := Nodes.ext fun v => by split <;> simp [Rules.of, nodes_sinks D wide, *] }

end Verify.Labels

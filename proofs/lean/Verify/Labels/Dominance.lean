import Verify.Labels.Rules

/-!
# Dominance

A game that reaches a position can go on to one with the same values in other colours. That takes a load for each red
pebble that it lacks, and a store for each blue one. So "x red" is reached from "x blue" with one more transfer.

What has to be shown is that these moves fit. If memory can hold all that has to pass through it, the stores go first.
Otherwise all sizes must be 1, and a slot of the context must be free in the end. Then some slot is always free.
-/

namespace Verify.Labels.Rules
variable {G : Rules} {R B R' B' : Nodes} {k c t t' : Int}

/-- Values trade places one by one through a free slot. -/
theorem Reaches.trade {R B : Nodes} {t : Int} (h : G.Reaches R B k c t) (unit : G.UnitSizes)
    (spare : G.size R' < G.context) (fits : G.size (B' \ G.emitted) ≤ G.memory)
    (sub : R' \ R ⊆ B \ G.emitted ∧ B' \ B ⊆ R) (le : t + G.size (R' \ R) + G.size ((B' \ B) \ G.emitted) ≤ t') :
    G.Reaches R' B' k c t' := by
  -- Only these pebbles are kept.
  let R₀ := R ∩ (R' ∪ B' \ B)
  let B₀ := B ∩ (B' ∪ R' \ R)
  by_cases store : ∃ u ∈ B' \ B, G.size ((B₀ ∪ {u}) \ G.emitted) ≤ G.memory
  · obtain ⟨u, mem, room⟩ := store
    have := G.size.pack ((B' \ (B₀ ∪ {u})) \ G.emitted) ({u} \ G.emitted) ((B' \ B) \ G.emitted)
    have := G.size.pack (B' \ (B₀ ∪ {u})) {u} (B' \ B)
    have := unit.single (h.node_lt u (.inl (sub.2 u mem)))
    exact (h.stores (R' := R) (t' := t + G.size ({u} \ G.emitted)) {u} room).trade unit spare fits (by sets) (by omega)
  by_cases load : ∃ u ∈ R' \ R, G.size (R₀ ∪ {u}) ≤ G.context
  · obtain ⟨u, mem, room⟩ := load
    have := G.size.pack (R' \ (R₀ ∪ {u})) {u} (R' \ R)
    have := unit.single (h.node_lt u (.inr (sub.1 u mem).1))
    exact (h.loads (B' := B) (t' := t + G.size {u}) {u} room).trade unit spare fits (by sets) (by omega)
  replace store := fun u mem room => store ⟨u, mem, room⟩
  replace load := fun u mem room => load ⟨u, mem, room⟩
  by_cases red : ∃ u, u ∈ R' \ R <;> by_cases blue : ∃ w, w ∈ B' \ B
  · -- Context and memory are both full, but they hold no more than they will in the end.
    obtain ⟨u, red⟩ := red
    obtain ⟨w, blue⟩ := blue
    have counted : ∀ x ∈ B' \ B, x ∉ G.emitted := fun x mem _ =>
      store x mem (Nat.le_trans (G.size.mono _ _ (by clear store load; sets)) h.blue_fits)
    replace store := Nat.lt_of_not_le (store w blue)
    replace load := Nat.lt_of_not_le (load u red)
    have := unit.single (h.node_lt u (.inr (sub.1 u red).1))
    have := unit.single (h.node_lt w (.inl (sub.2 w blue)))
    have := G.size.cover (R₀ ∪ {u}) R₀ {u}
    have := G.size.cover ((B₀ ∪ {w}) \ G.emitted) (B₀ \ G.emitted) {w}
    have := G.size.exchange R₀ (B₀ \ G.emitted) R' (B' \ G.emitted)
    omega
  · obtain ⟨u, red⟩ := red
    exact (load u red (Nat.le_trans (G.size.mono _ R' (by clear store load; sets)) (by omega))).elim
  · obtain ⟨w, blue⟩ := blue
    exact (store w blue (Nat.le_trans (G.size.mono _ _ (by clear store load; sets)) fits)).elim
  · clear store load; exact h.mono
termination_by G.size (R' \ R) + G.size (B' \ B)
decreasing_by all_goals (simp only [R₀, B₀] at *; omega)

/-- The transfers to the position `R'`, `B'` fit, if it takes the loads `L`. -/
def Movable (G : Rules) (R' B' L : Nodes) : Prop :=
  G.size R' ≤ G.context ∧ (G.size ((B' ∪ L) \ G.emitted) ≤ G.memory ∨
    G.UnitSizes ∧ G.size R' < G.context ∧ G.size (B' \ G.emitted) ≤ G.memory)

theorem Movable.mono {L L' : Nodes} (movable : G.Movable R B L) (sub : L' ⊆ L) : G.Movable R B L' :=
  ⟨movable.1, movable.2.imp_left (Nat.le_trans (G.size.mono _ _))⟩

/-- **Dominance.** -/
theorem Reaches.recolour (h : G.Reaches R B k c t) (movable : G.Movable R' B' (R' \ R))
    (sub : R' \ R ⊆ B \ G.emitted ∧ B' \ B ⊆ R) (le : t + G.size (R' \ R) + G.size ((B' \ B) \ G.emitted) ≤ t') :
    G.Reaches R' B' k c t' := by
  obtain ⟨fits, roomy | ⟨unit, spare, room⟩⟩ := movable
  · exact (h.stores (R' := R) (t' := t + G.size ((B' \ B) \ G.emitted)) (B' \ B) roomy).loads (R' \ R) fits
  · exact h.trade unit spare room sub le

end Verify.Labels.Rules

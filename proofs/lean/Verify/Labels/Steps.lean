import Verify.Labels.Dominance
import Verify.Labels.Forced

/-!
# The steps back

A game that reaches a position can be turned into one that costs no more and ends with one of few steps. The idea is
that a transfer can wait until a compute needs its room.

Take c = f(a, b) with three slots, and the position "c and x red". There is no room for x beside a, b and c, so x was
loaded after c. The position before is "a and b red, x blue", and the step costs one call and one transfer.

The proof follows the game back to its last compute that matters. It then picks some of the transfers after that
compute to stay there, and moves the others before it, by dominance.
-/

namespace Verify.Labels.Rules
variable {G : Rules} {R B R' B' : Nodes} {k c t : Int} {v : Nat}

/-- The game ends by making `v`, with a minimal set of `loads` from the `pool` that have waited for its room in context,
and a minimal set of `stores` that have waited for theirs in memory. If `v` is blue, it is stored then, or else it is
`kept` from an earlier compute. -/
def Undoes (G : Rules) (v : Nat) (pool R B : Nodes) (k c t : Int) : Prop :=
  G.InTurn v (R ∪ B) ∧ ∃ loads kept stores,
    (loads ⊆ pool \ {v} ∧ Minimal (fun L => G.CanMake (R \ L) v) loads) ∧
    (kept = B \ {v} ∨ kept = B ∧ v ∈ R ∩ B ∩ G.above (R ∪ B)) ∧
    (stores ⊆ (kept \ loads) ∩ ((R \ loads ∪ G.parents v) \ {v}) ∧
      Minimal (fun S => G.size (((kept ∪ loads) \ S) \ G.emitted) ≤ G.memory) stores) ∧
    G.Reaches ((R \ loads ∪ G.parents v) \ {v}) ((kept ∪ loads) \ stores) (k - 1) (c - G.cost {v})
      (t - G.size (loads ∪ (B \ kept) \ G.emitted ∪ stores))

/-- The game ends by loading `v`, with a minimal set of stores from the `pool` that have waited for its room. -/
def Unloads (G : Rules) (v : Nat) (pool R B : Nodes) (k c t : Int) : Prop :=
  v ∈ R \ G.emitted ∧ 0 < G.size {v} ∧ ∃ stores,
    (stores ⊆ (pool \ G.emitted) \ {v} ∧ Minimal (fun S => G.size (((B ∪ {v}) \ S) \ G.emitted) ≤ G.memory) stores) ∧
    G.size (R ∪ stores) ≤ G.context ∧
    G.Reaches ((R ∪ stores) \ {v}) ((B ∪ {v}) \ stores) k c (t - G.size (stores ∪ {v}))

/-- The game makes `v`, is then at `R'`, `B'`, and goes on to `R`, `B` by transfers. -/
structure MadeLast (G : Rules) (v : Nat) (R' B' R B : Nodes) (k c t : Int) : Prop where
  mem : v ∈ R' ∩ (R ∪ B)
  values : R ∪ B ⊆ R' ∪ B'
  older : v ∈ B' → v ∈ R ∩ B ∩ G.above (R ∪ B)
  turn : G.InTurn v (R ∪ B)
  room : G.CanMake R' v
  before : G.Reaches ((R' ∪ G.parents v) \ {v}) B' (k - 1) (c - G.cost {v})
    (t - G.size (R \ R') - G.size ((B \ B') \ G.emitted))

/-- An earlier copy of `v` in memory is of use only if `v` is an ancestor. -/
theorem MadeLast.of (mem : v ∈ R' ∩ (R ∪ B)) (values : R ∪ B ⊆ R' ∪ B') (needed : v ∈ B' → v ∈ R)
    (turn : G.InTurn v (R' ∪ B')) (room : G.CanMake R' v)
    (before : G.Reaches ((R' ∪ G.parents v) \ {v}) B' (k - 1) (c - G.cost {v})
      (t - G.size (R \ R') - G.size ((B \ B') \ G.emitted))) :
    ∃ B'', G.MadeLast v (R' ∩ (R ∪ B)) B'' R B k c t := by
  have := G.size.mono (R \ (R' ∩ (R ∪ B))) (R \ R')
  by_cases older : v ∈ R ∩ B ∩ G.above (R ∪ B)
  · exact ⟨B', by sets, by sets, fun _ => older, turn.mono, room.mono, before.mono⟩
  refine ⟨(B' ∩ (R ∪ B)) \ {v}, by sets, by sets, by sets, turn.mono, room.mono, ?_⟩
  by_cases stored : v ∈ B ∧ v ∈ B'
  · have := G.parents_above mem.2
    have above := G.above_mono ((R' ∩ (R ∪ B) ∪ G.parents v) \ {v} ∪ B' ∩ (R ∪ B)) (R ∪ B) (by sets) v
    have erased := (before.mono (R' := (R' ∩ (R ∪ B) ∪ G.parents v) \ {v}) (B' := B' ∩ (R ∪ B))
      (le := ⟨Int.le_refl _, Int.le_refl _, Int.le_refl _⟩)).erase turn.node.2 (.inr ⟨stored.2, mem.2⟩) (by sets)
    have := G.size.cover ((B \ ((B' ∩ (R ∪ B)) \ {v})) \ G.emitted) ((B \ B') \ G.emitted)
      ((B' ∩ (R ∪ B) ∩ {v}) \ G.emitted)
    exact erased.mono
  · have := G.size.mono ((B \ ((B' ∩ (R ∪ B)) \ {v})) \ G.emitted) ((B \ B') \ G.emitted)
    exact before.mono

/-- Any of the transfers after the compute may stay there, if the others fit before it. -/
theorem MadeLast.undoes (h : G.MadeLast v R' B' R B k c t) (counted : R \ R' ⊆ B' \ G.emitted) {pool : Nodes}
    (loads stores : Nodes) (pooled : loads ⊆ pool ∩ (R \ R')) (fewest : Minimal (fun L => G.CanMake (R \ L) v) loads)
    (sub : stores ⊆ ((B \ B') \ G.emitted) ∩ ((R \ loads ∪ G.parents v) \ {v}))
    (least : Minimal (fun S => G.size (((B \ ({v} \ B') ∪ loads) \ S) \ G.emitted) ≤ G.memory) stores)
    (movable : G.Movable ((R \ loads ∪ G.parents v) \ {v}) ((B \ ({v} \ B') ∪ loads) \ stores) (R \ R')) :
    G.Undoes v pool R B k c t := by
  obtain ⟨mem, values, older, turn, -, before⟩ := h
  refine ⟨turn, loads, B \ ({v} \ B'), stores, ⟨by sets, fewest⟩, ?_, ⟨by sets, least⟩, ?_⟩
  · by_cases blue : v ∈ B'
    · exact .inr ⟨Nodes.ext, older blue⟩
    · exact .inl Nodes.ext
  clear older fewest least
  have := G.size.pack (((R \ loads ∪ G.parents v) \ {v}) \ ((R' ∪ G.parents v) \ {v})) loads (R \ R')
  have := G.size.pack ((((B \ ({v} \ B') ∪ loads) \ stores) \ B') \ G.emitted)
    ((B \ (B \ ({v} \ B'))) \ G.emitted ∪ stores) ((B \ B') \ G.emitted)
  have := G.size.cover (loads ∪ (B \ (B \ ({v} \ B'))) \ G.emitted ∪ stores) loads
    ((B \ (B \ ({v} \ B'))) \ G.emitted ∪ stores)
  exact before.recolour (movable.mono (by sets)) (by sets) (by omega)

/-- Where nothing that takes room is loaded after the compute, no transfer has to wait. -/
theorem MadeLast.no_loads (h : G.MadeLast v R' B' R B k c t) (counted : R \ R' ⊆ B' \ G.emitted)
    (none : G.size (R \ R') = 0) (fits : G.size (B \ G.emitted) ≤ G.memory) (pool : Nodes) :
    G.Undoes v pool R B k c t := by
  have room : G.CanMake (R \ ∅) v := h.room.swap ∅ (R \ R') (by omega)
  have := G.size.cover (((B \ ({v} \ B') ∪ ∅) \ ∅ ∪ R \ R') \ G.emitted) (B \ G.emitted) (R \ R')
  exact h.undoes counted ∅ ∅ nofun (.empty room) nofun (.empty (Nat.le_trans (G.size.mono _ _) fits))
    ⟨room.1, .inl (by omega)⟩

/-- Where the loads `L` would make room, and memory could hold them, no store has to wait. -/
theorem MadeLast.no_stores (h : G.MadeLast v R' B' R B k c t) (counted : R \ R' ⊆ B' \ G.emitted) (L : Nodes)
    (sub : L ⊆ R \ R') (room : G.CanMake (R \ L) v) (fits : G.size ((B ∪ L) \ G.emitted) ≤ G.memory)
    (movable : ∀ R₁ B₁, B₁ ⊆ B ∪ L → G.CanMake R₁ v → G.Movable ((R₁ ∪ G.parents v) \ {v}) B₁ (R \ R')) :
    G.Undoes v R R B k c t := by
  obtain ⟨loads, part, fewest⟩ := exists_minimal G.n (fun L => G.CanMake (R \ L) v) L
    (fun u mem => h.before.node_lt u (.inr (counted u (sub u mem)).1)) room
  refine h.undoes counted loads ∅ ?_ fewest nofun (.empty (Nat.le_trans (G.size.mono _ _ ?_) fits))
    (movable _ _ ?_ fewest.1) <;> clear movable <;> sets

/-- With unit sizes and no slides, a slot is free before each compute. Loads of values that are blue anyway wait first.
If those are not enough, the context is full, and a count shows that enough stores can wait to make room in memory. -/
theorem MadeLast.slots (h : G.MadeLast v R' B' R B k c t) (counted : R \ R' ⊆ B' \ G.emitted) (unit : G.UnitSizes)
    (plain : G.sliding = false) (fits : G.size (B \ G.emitted) ≤ G.memory) : G.Undoes v R R B k c t := by
  have ⟨mem, values, _, turn, room, before⟩ := h
  have movable (R₁ B₁) (fits : G.size (B₁ \ G.emitted) ≤ G.memory) (room : G.CanMake R₁ v) :
      G.Movable ((R₁ ∪ G.parents v) \ {v}) B₁ (R \ R') := by
    have := (canMake_iff plain).1 room
    have := G.size.pack ((R₁ ∪ G.parents v) \ {v}) {v} (R₁ ∪ {v} ∪ G.parents v)
    have := unit.single turn.node.1
    exact ⟨by omega, .inr ⟨unit, by omega, fits⟩⟩
  let L := (R \ R') \ G.parents v
  by_cases enough : G.CanMake (R \ (L ∩ B)) v
  · exact h.no_stores counted (L ∩ B) (fun _ h => h.1.1) enough (Nat.le_trans (G.size.mono _ _) fits)
      fun _ _ sub => movable _ _ (Nat.le_trans (G.size.mono _ _) fits)
  replace room := (canMake_iff plain).1 room
  have below (u) (mem : u ∈ L) : u < G.n := before.node_lt u (.inr (counted u mem.1).1)
  obtain ⟨more, part, made, needed⟩ := exists_minimal G.n (fun A => G.CanMake (R \ (L ∩ B ∪ A)) v) L below
    ((canMake_iff plain).2 (Nat.le_trans (G.size.mono _ _) room))
  let loads := L ∩ B ∪ more
  let T := R \ loads ∪ {v} ∪ G.parents v
  have full : G.context ≤ G.size T := by
    obtain ⟨u, mem⟩ : ∃ u, u ∈ more := Classical.byContradiction fun _ => enough made.mono
    have := mt (canMake_iff plain).2 (needed u mem)
    have := G.size.cover (R \ (L ∩ B ∪ more \ {u}) ∪ {v} ∪ G.parents v) T {u}
    have := unit.single (below u (part u mem))
    omega
  clear needed enough
  have fewest : Minimal (fun L => G.CanMake (R \ L) v) loads := ⟨made, fun u mem room => by
    have := (canMake_iff plain).1 room
    have := G.size.pack T {u} (R \ (loads \ {u}) ∪ {v} ∪ G.parents v)
    have := unit.single (below u (by sets))
    omega⟩
  let held := B \ ({v} \ B') ∪ loads
  let S := ((B \ B') \ G.emitted) ∩ ((R \ loads ∪ G.parents v) \ {v})
  have : G.size ((held \ S) \ G.emitted) ≤ G.memory := by
    have := before.blue_fits
    have := G.size.exchange T ((R' ∪ G.parents v) \ T) (R' ∪ {v} ∪ G.parents v) (L \ loads)
    have := G.size.exchange ((held \ S) \ G.emitted) (L \ loads) (B' \ G.emitted) ((R' ∪ G.parents v) \ T)
    omega
  obtain ⟨stores, sub, least⟩ := exists_minimal G.n (fun S => G.size ((held \ S) \ G.emitted) ≤ G.memory) S
    (fun u mem => before.node_lt u (by sets)) this
  exact h.undoes counted loads stores (by sets) fewest sub least (movable _ _ least.1 made)

/-- A load and the stores after it: all but a minimal set of those can go before it. -/
theorem Reaches.unloads (before : G.Reaches (R' \ {v}) (B' ∪ {v}) k c (t - G.size ((B \ B') \ G.emitted) - G.size {v}))
    (mem : v ∈ R ∩ R') (sized : 0 < G.size {v}) (values : R ∪ B ⊆ R' ∪ B') (counted : R ∩ G.emitted ⊆ ∅)
    (none : G.size (R \ R') = 0) (fits : G.size R' ≤ G.context) : G.Unloads v B R B k c t := by
  obtain ⟨S, sub, least⟩ := exists_minimal G.n (fun S => G.size (((B ∪ {v}) \ S) \ G.emitted) ≤ G.memory)
    (((B \ B') \ G.emitted) \ {v}) (fun u mem => before.node_lt u (by sets))
    (Nat.le_trans (G.size.mono _ _) before.blue_fits)
  have room : G.size (((B ∪ {v}) \ S) \ G.emitted) ≤ G.memory := least.1
  have := G.size.cover (R ∪ S) R' (R \ R')
  have := G.size.mono ((R ∪ S) \ {v}) (R ∪ S)
  have := G.size.mono (((R ∪ S) \ {v}) \ (R' \ {v})) (R \ R')
  have := G.size.cover (((B ∪ {v}) \ S ∪ ((R ∪ S) \ {v}) \ (R' \ {v})) \ G.emitted)
    (((B ∪ {v}) \ S) \ G.emitted) (R \ R')
  have := G.size.pack ((((B ∪ {v}) \ S) \ (B' ∪ {v})) \ G.emitted) S ((B \ B') \ G.emitted)
  have := G.size.cover (S ∪ {v}) S {v}
  exact ⟨by sets, sized, S, ⟨by sets, least⟩, by omega,
    before.recolour ⟨by omega, .inl (by omega)⟩ (by sets) (by omega)⟩

/-- Follow a game back from `R`, `B` to its last compute that matters, or if `eager`, to a later such load. -/
theorem Reaches.last {k' c' t' : Int} (h : G.Reaches R' B' k' c' t') (eager : Prop) (middle : ¬ R ∪ B ⊆ G.stored)
    (counted : R ∩ G.emitted ⊆ ∅) (values : R ∪ B ⊆ R' ∪ B') (none : eager → G.size (R \ R') = 0)
    (le : k' ≤ k ∧ c' ≤ c ∧ t' + G.size (R \ R') + G.size ((B \ B') \ G.emitted) ≤ t) :
    (∃ v R' B', G.MadeLast v R' B' R B k c t ∧ (eager → G.size (R \ R') = 0)) ∨
      eager ∧ ∃ v, G.Unloads v B R B k c t := by
  induction h with
  | start => exact (middle (by sets)).elim
  | @load R' B' _ _ _ u red _ fits before ih =>
    by_cases found : eager ∧ u ∈ R ∧ 0 < G.size {u}
    · clear ih
      exact .inr ⟨found.1, u, before.mono.unloads ⟨found.2.1, red⟩ found.2.2 values counted (none found.1) fits⟩
    revert ih
    refine (· (by sets) (fun h => ?_) ?_)
    · have := G.size.cover (R \ (R' \ {u})) (R \ R') (R ∩ {u})
      have := G.size.mono (R ∩ {u}) {u}
      have : u ∉ R → G.size (R ∩ {u}) = 0 := fun _ => G.size.eq_zero _
      sets
    · have := G.size.cover (R \ (R' \ {u})) (R \ R') {u}
      have := G.size.mono ((B \ (B' ∪ {u})) \ G.emitted) ((B \ B') \ G.emitted)
      omega
  | @store R' B' _ _ _ u _ _ _ ih =>
    revert ih
    have := G.size.mono (R \ (R' ∪ {u})) (R \ R')
    have := G.size.cover ((B \ (B' \ {u})) \ G.emitted) ((B \ B') \ G.emitted) ({u} \ G.emitted)
    exact (· (by sets) (fun h => by have := none h; omega) (by omega))
  | @make R' B' _ _ _ v red turn room before ih =>
    by_cases matters : v ∈ R ∪ B \ B'
    · clear ih
      obtain ⟨B'', h⟩ := MadeLast.of (k := k) (c := c) (t := t) (by sets) values (by sets) turn room before.mono
      have := G.size.mono (R \ (R' ∩ (R ∪ B))) (R \ R')
      exact .inl ⟨_, _, _, h, fun h => by have := none h; omega⟩
    revert ih
    have := G.size.mono (R \ ((R' ∪ G.parents v) \ {v})) (R \ R')
    exact (· (by sets) (fun h => by have := none h; omega) (by omega))

theorem size_diff_self (A E : Nodes) : G.size (A \ A) = 0 ∧ G.size ((A \ A) \ E) = 0 :=
  ⟨G.size.eq_zero _, G.size.eq_zero _⟩

/-- Transfers can wait for a compute if memory holds all of these values, or none, or if the game counts slots. -/
def Lazy (G : Rules) (X : Nodes) : Prop :=
  G.size (X \ G.emitted) ≤ G.memory ∨ G.memory = 0 ∨ G.UnitSizes ∧ G.sliding = false

/-- **Lazy transfers.** -/
theorem Reaches.lazy_step (h : G.Reaches R B k c t) (middle : ¬ R ∪ B ⊆ G.stored) (counted : R ∩ G.emitted ⊆ ∅)
    (lazy : G.Lazy (R ∪ B)) : ∃ v ∈ R ∪ B, G.Undoes v R R B k c t := by
  have := G.size_diff_self R G.emitted
  have := G.size_diff_self B G.emitted
  obtain ⟨v, R', B', last, -⟩ :=
    (h.last (k := k) (c := c) (t := t) False middle counted Nodes.Subset.refl nofun (by omega)).resolve_right nofun
  have loaded : R \ R' ⊆ B' \ G.emitted := by have := last.values; sets
  refine ⟨v, last.mem.2, ?_⟩
  obtain roomy | none | ⟨unit, plain⟩ := lazy
  · exact last.no_stores loaded (R \ R') Nodes.Subset.refl last.room.mono (Nat.le_trans (G.size.mono _ _) roomy)
      fun _ _ _ room => ⟨room.1, .inl (Nat.le_trans (G.size.mono _ _) roomy)⟩
  · have := G.size.mono _ _ loaded
    have := last.before.blue_fits
    exact last.no_loads loaded (by omega) h.blue_fits R
  · exact last.slots loaded unit plain h.blue_fits

/-- **Exchanges,** which hold for any sizes and any memory. -/
theorem Reaches.exchange_step (h : G.Reaches R B k c t) (middle : ¬ R ∪ B ⊆ G.stored) (counted : R ∩ G.emitted ⊆ ∅) :
    (∃ v ∈ R ∪ B, G.Undoes v ∅ R B k c t) ∨ ∃ v, G.Unloads v B R B k c t := by
  have := G.size_diff_self R G.emitted
  have := G.size_diff_self B G.emitted
  refine (h.last True middle counted Nodes.Subset.refl (fun _ => by omega) (by omega)).imp ?_ (·.2)
  rintro ⟨v, R', B', last, none⟩
  exact ⟨v, last.mem.2, last.no_loads (by have := last.values; sets) (none trivial) h.blue_fits ∅⟩

/-- **Single moves,** where sliding meets a limited memory. -/
theorem Reaches.single_step (h : G.Reaches R B k c t) (middle : ¬ R ∪ B ⊆ G.stored) (unit : G.UnitSizes) :
    (∃ v ∈ R, G.Undoes v ∅ R B k c t) ∨ (∃ v, G.Unloads v ∅ R B k c t) ∨
      ∃ v ∈ B, G.Reaches (R ∪ {v}) (B \ {v}) k c (t - G.size ({v} \ G.emitted)) := by
  have fits := h.blue_fits
  have below := h.node_lt
  cases h with
  | start => exact (middle (by sets)).elim
  | load u red counted room before =>
    have := unit.single (below u (.inl red))
    have := G.size.mono (∅ ∪ {u}) {u}
    exact .inr (.inl ⟨u, ⟨red, counted⟩, by omega, ∅, ⟨nofun, .empty (Nat.le_trans (G.size.mono _ _) before.blue_fits)⟩,
      Nat.le_trans (G.size.mono _ _) room, before.mono⟩)
  | store u blue _ before => exact .inr (.inr ⟨u, blue, before⟩)
  | make v red turn room before =>
    have := G.size_diff_self R G.emitted
    have := G.size_diff_self B G.emitted
    obtain ⟨B', last⟩ := MadeLast.of (t := t) ⟨red, .inl red⟩ Nodes.Subset.refl (fun _ => red) turn room
      (before.mono (k' := k - 1) (c' := c - G.cost {v}))
    exact .inl ⟨v, red, last.no_loads (by sets) (G.size.eq_zero _) fits ∅⟩

end Verify.Labels.Rules

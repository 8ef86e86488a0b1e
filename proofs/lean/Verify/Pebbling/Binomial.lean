import Verify.Pebbling.Charges
import Verify.Pebbling.Evidence
import Verify.Pebbling.Reversal

/-!
# The proof by the `binomial` bound

`values` lie on a path, and after a `turn`, `readers` read them in reverse order. A *block* has the nodes that lead from
one value to the next, with the latter. When a reader is first computed, the room takes only so many of those nodes: the
*slots*. Mark a node in each of some blocks. The stretches between the marks are the levels of a `Reversal`, so only so
many blocks have a node that is computed again at most `r` times. All other blocks are paid for more than `r` times,
and the bound adds that up for `r = 0, 1, …`.

With one slot, 4 values take 0 + 1 + 2 + 3 more computes.
-/

namespace Verify.Pebbling
open Lean (Json)
open Reading
variable {G : Game}

/-- How often a value is computed again. -/
noncomputable def Play.repeats (P : Play G) (x : Nat) : Nat := count P.recomputes (·.1 = x)

structure Chain where
  length : Nat
  /-- `reader k` reads `value k`, and `reader length` is the turn. -/
  (value reader : Nat → Nat)
  /-- This is `length` or more for a node in no block. -/
  block : Nat → Nat
  /-- The given values that have arrived by the turn, and are needed after all reads. -/
  kept : Nat → Bool

namespace Chain
variable (G) (C : Chain)

/-- A computed node of a block. -/
def forward (x : Nat) : Bool := x < G.n && C.block x < C.length && !G.given x

/-- Each block leads from the value before to its own, and the readers follow the turn in reverse order. -/
structure Valid : Prop where
  links : ∀ k < C.length, C.block (C.value k) = k ∧ Edge G (C.value k) (C.reader k)
  readers : ∀ k < C.length, Reaches G (C.reader (k + 1)) (C.reader k) ∧ C.reader (k + 1) ≠ C.reader k
  turn : ∀ k < C.length, Reaches G (C.value k) (C.reader C.length)
  up : ∀ x < G.n, 0 < C.block x → C.block x < C.length →
    ∃ y ∈ G.parents x, C.block y = C.block x ∨ y = C.value (C.block x - 1)
  down : ∀ x < G.n, C.block x < C.length → x = C.value (C.block x) ∨ ∃ z, Edge G x z ∧ C.block z = C.block x
  kept : ∀ x, C.kept x → G.given x ∧ (∃ w, Edge G x w ∧ Reaches G (C.reader 0) w) ∧
    ∀ (P : Play G) t, P.first (C.reader C.length) < t → ¬ P.Makes t x

/-- A path within the blocks. -/
inductive Via (u : Nat) : Nat → Prop where
  | refl : Via u u
  | step {y z : Nat} : Via u y → Edge G y z → C.block z < C.length → Via u z

/-- The room that the compute of a reader takes, besides forward and kept values. -/
def overhead (k : Nat) : Nat :=
  growth G (C.reader k) + total ((G.parents (C.reader k)).filter fun u => !C.forward G u && !C.kept u) G.size

/-- What is left for forward values at each read. -/
def roomLeft (memory : Nat) : Nat :=
  G.context + memory - G.room C.kept - least (List.range C.length) (C.overhead G)

/-- So many forward values fit, by rounding each size up to any `unit`. -/
def slots (memory unit : Nat) : Nat :=
  (C.roomLeft G memory + total (List.range G.n) fun x => if C.forward G x then unit - G.size x else 0) / unit

variable {G C} {u x : Nat}

theorem forward_iff : C.forward G x ↔ x < G.n ∧ C.block x < C.length ∧ G.given x = false := by
  simp [forward, and_assoc]

theorem Via.trans {y : Nat} (first : C.Via G u x) (second : C.Via G x y) : C.Via G u y := by
  induction second with
  | refl => exact first
  | step _ edge inside ih => exact ih.step edge inside

theorem Via.first_le (via : C.Via G u x) (P : Play G) : P.first u ≤ P.first x := by
  induction via with
  | refl => exact Nat.le_refl _
  | step _ edge _ ih => exact Nat.le_trans ih (Nat.le_of_lt (P.first_lt edge))

theorem Via.forward (via : C.Via G u x) (h : C.forward G u) : C.forward G x := by
  cases via with
  | refl => exact h
  | step _ edge inside => exact forward_iff.2 ⟨edge.1, inside, edge.not_given⟩

namespace Valid
variable (valid : C.Valid G) (P : Play G)
include valid

theorem to_value (D : Dag G) (x : Nat) : x < G.n → C.block x < C.length → C.Via G x (C.value (C.block x)) := by
  induction x using D.induction with | step x ih => ?_
  intro below inside
  rcases valid.down x below inside with same | ⟨z, edge, same⟩
  · exact same ▸ .refl
  · exact (Via.refl.step edge (by omega)).trans (same ▸ ih z edge edge.1 (by omega))

theorem from_value {k : Nat} (below : x < G.n) (inside : C.block x < C.length) (later : k < C.block x) :
    C.Via G (C.value k) x ∧ P.first (C.value k) < P.first x := by
  induction time : P.first x using Nat.strongRecOn generalizing x with | ind t ih => ?_
  subst time
  obtain ⟨y, parent, h⟩ := valid.up x below (by omega) inside
  have edge : Edge G y x := ⟨below, parent⟩
  suffices via : C.Via G (C.value k) y from
    ⟨via.step edge inside, Nat.lt_of_le_of_lt (via.first_le P) (P.first_lt edge)⟩
  have earlier := fun inside later => (ih _ (P.first_lt edge) (P.dag.parent_lt edge) inside later rfl).1
  rcases h with same | rfl
  · exact earlier (by omega) (by omega)
  have := (valid.links (C.block x - 1) (by omega)).1
  by_cases last : k = C.block x - 1
  · exact last ▸ .refl
  · exact earlier (by omega) (by omega)

theorem read_order {k l : Nat} (le : k ≤ l) (inside : l ≤ C.length) :
    P.first (C.reader l) + (l - k) ≤ P.first (C.reader k) := by
  induction le with
  | refl => simp
  | @step l _ ih =>
    have := (P.first_lt_of_reaches (valid.readers l inside).1).resolve_left (valid.readers l inside).2
    have := ih (by omega)
    simp only [Nat.succ_eq_add_one]
    omega

/-- At each read, only so many forward values are held. -/
theorem held_le_slots {memory unit k : Nat} (limit : G.memory = some memory) (positive : 0 < unit) (hk : k < C.length) :
    count (List.range G.n) (fun x => C.forward G x ∧ P.held (P.first (C.reader k)) x) ≤ C.slots G memory unit := by
  have edge := (valid.links k hk).2
  have computes := P.computes_child edge
  have room := P.room_add_growth (.inl computes) edge.1
  have late := valid.read_order P (Nat.le_of_lt hk) (Nat.le_refl _)
  have early := valid.read_order P (Nat.zero_le k) (Nat.le_of_lt hk)
  generalize P.first (C.reader k) = t at computes room late early
  have kept (x : Nat) (h : C.kept x) : P.held t x ∧ C.forward G x = false := by
    obtain ⟨given, ⟨w, edge, reaches⟩, never⟩ := valid.kept x h
    have order : t ≤ P.first w := by have := P.first_le reaches; omega
    exact ⟨(Play.held_since order ((P.computes_child edge).parent_red edge)).resolve_right
      fun ⟨s, _, _, makes⟩ => never P s (by omega) makes, by simp [Chain.forward, given]⟩
  let others (u : Nat) : Bool := P.held t u && !C.forward G u && !C.kept u
  have operands : total ((G.parents (C.reader k)).filter fun u => !C.forward G u && !C.kept u) G.size ≤ G.room others :=
    total_le_room ((P.dag.distinct _ edge.1).filter _) fun u member => by
      obtain ⟨parent, h⟩ := List.mem_filter.1 member
      have red := computes.parent_red ⟨edge.1, parent⟩
      exact ⟨Play.lt_of_red red, by simpa [others, Play.held_of_red red] using h⟩
  have split : G.room (fun x => C.forward G x && P.held t x) + G.room C.kept + G.room others ≤ G.room (P.held t) := by
    simp only [Game.room, sumTo_eq_total, ← total_add]
    exact total_mono fun x _ => by have := kept x; clear kept operands; grind
  have rounded : unit * count (List.range G.n) (fun x => C.forward G x ∧ P.held t x) ≤
      G.room (fun x => C.forward G x && P.held t x) +
        total (List.range G.n) fun x => if C.forward G x then unit - G.size x else 0 := by
    rw [Game.room, sumTo_eq_total, ← total_add]
    exact mul_count_le fun x _ h => by simp only [h, Bool.and_self, if_true]; omega
  have := P.room_held (t := t) limit
  have := least_le (f := C.overhead G) (List.mem_range.2 hk)
  rw [overhead] at this
  rw [slots, Nat.le_div_iff_mul_le positive, Nat.mul_comm, roomLeft]
  omega

/-- Marks in different blocks, each of which is computed again at most `r` times, are few. -/
theorem marks_lt {memory unit levels r : Nat} (limit : G.memory = some memory) (positive : 0 < unit) (mark : Nat → Nat)
    (marks : ∀ j < levels, C.forward G (mark j) ∧ P.repeats (mark j) ≤ r)
    (rising : ∀ i j, i < j → j < levels → C.block (mark i) < C.block (mark j)) :
    levels < binomial (C.slots G memory unit) (r + 1) := by
  have forward := fun j hj => forward_iff.1 (marks j hj).1
  have own := fun j hj => valid.to_value P.dag (mark j) (forward j hj).1 (forward j hj).2.1
  have next := fun i j lt hj => valid.from_value P (forward j hj).1 (forward j hj).2.1 (rising i j lt hj)
  have order (i j : Nat) (lt : i < j) (hj : j < levels) : P.first (mark i) < P.first (mark j) :=
    Nat.lt_of_le_of_lt ((own i (by omega)).first_le P) (next i j lt hj).2
  let Level (j x : Nat) := C.Via G (mark j) x ∧ ∀ i, j < i → i < levels → P.first x < P.first (mark i)
  let R : Reversal := {
    levels, horizon := P.moves.length, Held j t := ∃ x, Level j x ∧ P.held t x
    Computed j t := P.Does .compute t (mark j)
    read j := P.first (C.reader (C.block (mark j)))
    enters := fun j hj t ⟨x, level, held⟩ => by
      rcases Play.held_succ held with held | makes
      · exact .inl ⟨x, level, held⟩
      have computes := makes.computes (forward_iff.1 (level.1.forward (marks j hj).1)).2.2
      obtain ⟨_ | ⟨via, edge, _⟩, before⟩ := level
      · exact .inr computes
      · exact .inl ⟨_, ⟨via, fun i lt hi => Nat.lt_trans (P.first_lt edge) (before i lt hi)⟩,
          Play.held_of_red (computes.parent_red edge)⟩
    needs := fun j t hj computes => by
      have via := (own j (by omega)).trans (next j (j + 1) (by omega) hj).1
      have lt := order j (j + 1) (by omega) hj
      have later (i : Nat) (lt : j < i) (hi : i < levels) : P.first (mark (j + 1)) ≤ P.first (mark i) :=
        (Nat.eq_or_lt_of_le lt).elim (· ▸ Nat.le_refl _) fun lt => Nat.le_of_lt (order _ i lt hi)
      generalize mark (j + 1) = z at via lt later computes
      obtain _ | ⟨via, edge, _⟩ := via
      · omega
      · exact ⟨_, ⟨via, fun i lt hi => Nat.lt_of_lt_of_le (P.first_lt edge) (later i lt hi)⟩,
          Play.held_of_red (computes.parent_red edge)⟩
    before := fun _ _ computes => computes.lt_length
    reads := fun j hj =>
      have edge := (valid.links _ (forward j hj).2.1).2
      ⟨_, ⟨own j hj, fun i lt hi => (next j i lt hi).2⟩, Play.held_of_red ((P.computes_child edge).parent_red edge)⟩
    downwards := fun i j le hj => by
      rcases Nat.eq_or_lt_of_le le with rfl | lt
      · exact Nat.le_refl _
      have lt := rising i j lt hj
      have := valid.read_order P (Nat.le_of_lt lt) (Nat.le_of_lt (forward j hj).2.1)
      omega }
  refine R.lt_binomial (low := 0) (high := levels) (start := P.first (C.reader C.length) + 1) fun j _ hj => ?_
  have inside := (forward j hj).2.1
  refine ⟨hj, ?_, Nat.lt_succ_of_le (Nat.le_trans ?_ (marks j hj).2),
    Nat.le_trans ?_ (valid.held_le_slots P limit positive inside)⟩
  · have := valid.read_order P (Nat.le_of_lt inside) (Nat.le_refl _)
    simp only [R]; omega
  · have := Nat.le_trans ((own j hj).first_le P) (P.first_le (valid.turn _ inside))
    exact count_le_of_partners (fun t e => t = e.2) List.nodup_range
      (fun t _ h => ⟨(mark j, t), P.mem_events.2 ⟨h.2, by omega⟩, rfl, rfl⟩) fun _ _ _ h h' => h.trans h'.symm
  · refine count_le_of_partners (fun i x => i < levels ∧ Level i x) List.nodup_range
      (fun i _ ⟨_, hi, x, level, held⟩ => ?_) fun i i' x h h' => ?_
    · have forward := level.1.forward (marks i hi).1
      exact ⟨x, List.mem_range.2 (forward_iff.1 forward).1, ⟨forward, held⟩, hi, level⟩
    · have := h.2.1.first_le P; have := h'.2.1.first_le P; have := h.2.2 i'; have := h'.2.2 i
      omega

end Valid

def nodes (G : Game) (C : Chain) : List Nat := (List.range G.n).filter (C.forward G)

def blockCost (G : Game) (C : Chain) (k : Nat) : Nat := total ((C.nodes G).filter (C.block · == k)) G.cost

/-- The least that is left of some costs if `most` of them are taken away, by rounding each down to any `cap`. -/
def allBut (costs : List Nat) (most cap : Nat) : Nat := total costs (min · cap) - cap * most

namespace Valid
variable (valid : C.Valid G) (P : Play G) {memory unit : Nat} (limit : G.memory = some memory) (positive : 0 < unit)
include valid limit positive

/-- What it costs to compute once more all nodes that are repeated more than `r` times. -/
theorem round_le (r cap : Nat) :
    allBut ((List.range C.length).map (C.blockCost G)) (binomial (C.slots G memory unit) (r + 1) - 1) cap ≤
      total (C.nodes G) fun x => if r < P.repeats x then G.cost x else 0 := by
  classical
  let Mark (k x : Nat) := (C.forward G x ∧ P.repeats x ≤ r) ∧ C.block x = k
  let marked := (List.range C.length).filter fun k => ∃ x, Mark k x
  have mark (j : Nat) (hj : j < marked.length) : Mark marked[j] (Classical.epsilon (Mark (marked.getD j 0))) := by
    rw [← List.getElem_eq_getD (h := hj)]
    exact Classical.epsilon_spec (of_decide_eq_true (List.mem_filter.1 (List.getElem_mem hj)).2)
  have few := valid.marks_lt P limit positive _ (fun j hj => (mark j hj).1) fun i j lt hj => by
    rw [(mark i (by omega)).2, (mark j hj).2]
    exact List.pairwise_iff_getElem.1 (List.pairwise_lt_range.filter _) i j _ hj lt
  have each : ∀ k ∈ List.range C.length, min (C.blockCost G k) cap ≤ cap * (if ∃ x, Mark k x then 1 else 0) +
      total ((C.nodes G).filter (C.block · == k)) fun x => if r < P.repeats x then G.cost x else 0 := by
    intro k _
    split
    next => omega
    next none =>
      refine Nat.le_trans (Nat.min_le_left ..) (Nat.le_add_left_of_le (total_mono fun x member => ?_))
      simp only [nodes, List.mem_filter, beq_iff_eq] at member
      exact Nat.le_of_eq (if_pos (Nat.lt_of_not_le fun le => none ⟨x, ⟨member.1.2, le⟩, member.2⟩)).symm
  have sum := total_mono each
  rw [total_add, total_mul, total_fibres] at sum
  have length : (total (List.range C.length) fun k => if ∃ x, Mark k x then 1 else 0) = marked.length := by
    simpa using (total_filter (l := List.range C.length) (p := fun k => ∃ x, Mark k x) (f := fun _ => 1)).symm
  rw [allBut, total_map, Nat.sub_le_iff_le_add']
  refine Nat.le_trans sum (Nat.add_le_add (Nat.mul_le_mul_left _ (by omega)) (total_mono fun x _ => ?_))
  split <;> simp

theorem rounds_le (rounds : Nat) (cap : Nat → Nat) :
    (total (List.range rounds) fun r => allBut ((List.range C.length).map (C.blockCost G))
      (binomial (C.slots G memory unit) (r + 1) - 1) (cap r)) ≤ P.extraCalls := by
  refine Nat.le_trans (total_mono fun r _ => valid.round_le P limit positive r (cap r)) ?_
  have fibres := total_fibres (l := P.recomputes) (key := Prod.fst) (n := G.n) (f := (G.cost ·.1))
  rw [total_comm, nodes, total_filter]
  refine Nat.le_trans (total_mono fun x _ => ?_)
    (Nat.le_trans (Nat.le_of_eq fibres) (total_mono fun _ _ => by split <;> simp))
  split
  case isFalse => exact Nat.zero_le _
  calc _ ≤ total (List.range (P.repeats x)) fun _ => G.cost x :=
        total_le_of_partners id List.nodup_range fun r _ _ => ⟨r, by grind⟩
    _ = G.cost x * P.repeats x := by simp [Nat.mul_comm]
    _ ≤ _ := total_filter ▸ mul_count_le fun e _ same => by simp [same]

end Valid
end Chain

/-- The first of the sizes that does not fit after those before it. -/
def firstMisfit (room : Nat) : List Nat → Nat
  | [] => room + 1
  | size :: rest => if size ≤ room then max size (firstMisfit (room - size) rest) else size

/-- A node is in block `k` if `k` values are its ancestors, and value `k` is the first that it leads to. -/
@[irreducible] def findBlocks (D : Dag G) (values : List Nat) : Array Nat :=
  let length := values.length
  let passed := spread G.n max 0 (values.zipIdx.map fun (v, k) => (v, k + 1)) D.edges
  let coming := spread G.n min length values.zipIdx D.backwards
  coming.mapIdx fun x k => if greatest (G.parents x) (passed.getD · 0) = k then k else length

def readChain (D : Dag G) (part : Json) : Outcome { C : Chain // C.Valid G } := do
  let values ← field part "values" (array nat)
  let turn ← field part "turn" nat
  let readers := (← field part "readers" (array nat)).reverse
  let length := values.size
  unless readers.size = length do reject "the values and their readers do not pair up"
  let reader (k : Nat) := readers.getD k turn
  let R := D.relatives ((List.range (length + 1)).map reader)
  have listed {k : Nat} (le : k ≤ length) : ((List.range (length + 1)).map reader)[k]? = some (reader k) := by
    simp [Nat.lt_succ_of_le le]
  let blocks := findBlocks D values.toList
  let block (x : Nat) := blocks.getD x length
  let arrived := arrivals G (R.precedes · length)
  let needed := D.tails fun _ w => R.follows w 0
  let C : Chain := {
    length, reader, block, value := (values.getD · 0), kept x := G.given x && x < arrived && needed.contains x }
  let ⟨links⟩ ← checkBelow length fun k =>
    require (block (C.value k) = k ∧ Edge G (C.value k) (reader k)) "a value is out of order, or is not read"
  let ⟨path⟩ ← checkBelow length fun k =>
    require (R.follows (reader k) (k + 1) ∧ reader (k + 1) ≠ reader k ∧ R.precedes (C.value k) length)
      "the values and their readers lie on no path"
  let ⟨up⟩ ← checkBelow G.n fun x => require (0 < block x → block x < length →
    ∃ y ∈ G.parents x, block y = block x ∨ y = C.value (block x - 1)) "the values lie on no path"
  let inner := D.tails fun x z => block z == block x
  let ⟨down⟩ ← checkBelow G.n fun x =>
    require (block x < length → x = C.value (block x) ∨ inner.contains x) "the values lie on no path"
  return ⟨C, {
    links, up
    readers := fun k (hk : k < length) =>
      have reaches : Reaches G (reader (k + 1)) (reader k) := R.of_follows (listed (k := k + 1) hk) (path k hk).1
      ⟨reaches, (path k hk).2.1⟩
    turn := fun k (hk : k < length) =>
      show Reaches G _ (reader length) from R.of_precedes (listed (Nat.le_refl length)) (path k hk).2.2
    down := fun x hx inside => (down x hx inside).imp_right fun h => by
      obtain ⟨z, edge, same⟩ := D.of_tails (kind := fun x z => block z == block x) h
      exact ⟨z, edge, eq_of_beq same⟩
    kept := fun x kept => by
      simp only [C, Bool.and_eq_true, decide_eq_true_eq] at kept
      obtain ⟨w, edge, follows⟩ := D.of_tails (kind := fun _ w => R.follows w 0) kept.2
      refine ⟨kept.1.1, ⟨w, edge, R.of_follows (listed (Nat.zero_le length)) follows⟩,
        fun P t late => P.not_makes_arrived (fun u done => ?_) kept.1.1 kept.1.2⟩
      exact Nat.lt_of_le_of_lt (P.first_le (R.of_precedes (listed (Nat.le_refl length)) done)) late }⟩

def checkBinomial (D : Dag G) (part : Json) : Outcome (Proved G) := do
  let ⟨memory, limit⟩ ← limitOf G
  let ⟨C, valid⟩ ← readChain D part
  let unit := max 1 (firstMisfit (C.roomLeft G memory) ((C.nodes G).map G.size).mergeSort)
  let slots := C.slots G memory unit
  let blocks := group C.block (C.nodes G)
  let costs := (List.range C.length).map fun k => total (blocks.getD k []) G.cost
  let dearest := (costs.mergeSort (· ≥ ·)).toArray
  let rounds := ((List.range C.length).takeWhile fun r => binomial slots (r + 1) ≤ C.length).length
  let calls := total (List.range rounds) fun r =>
    let most := binomial slots (r + 1) - 1
    Chain.allBut costs most (dearest.getD most 0)
  reachFloor part <| proveOnTop D [(calls, 0)] fun P => ⟨_, List.mem_singleton_self _, by
    simp only [calls, costs, blocks, getD_group]
    exact valid.rounds_le P limit (Nat.le_max_left 1 _) rounds _, Nat.zero_le _⟩

end Verify.Pebbling

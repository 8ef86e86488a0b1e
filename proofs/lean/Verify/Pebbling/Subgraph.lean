import Verify.Pebbling.Evidence

/-!
# The proof by an `infeasible-subgraph`

The *subgame* on some nodes computes its sources, has no memory, and has all the room as its context. Follow a schedule
of the whole game, and keep a red pebble on each of those nodes while it is held in either colour. That finishes the
subgame. So if no schedule of the subgame exists, there is none for the whole.

Without sliding, a graph that contains a pyramid of height 3 needs a context and a memory of 5 together.
-/

namespace Verify.Pebbling
open Lean (Json)
open Reading
variable {G H : Game}

/-- The game `H`, which has no memory, can get to a position with these red nodes, having made those and emitted
the sinks among them. -/
def GetsTo (H : Game) (red made : Nat → Bool) : Prop :=
  ∃ emitted : Nat → Bool, (∀ k, H.IsSink k → made k → emitted k) ∧
    ∀ rest, H.Finishes ⟨red, fun _ => false, made, emitted⟩ rest → H.IsFeasible

namespace GetsTo
variable {red made red' made' : Nat → Bool} {k : Nat}

theorem congr (h : GetsTo H red made) (same : ∀ k, red' k = red k ∧ made' k = made k) : GetsTo H red' made' := by
  rwa [funext fun k => (same k).1, funext fun k => (same k).2]

theorem fits {emitted : Nat → Bool} (room : H.room red ≤ H.context) : H.Fits ⟨red, fun _ => false, made, emitted⟩ :=
  ⟨room, by simp⟩

theorem start (free : H.inputs = .free) : GetsTo H (fun _ => false) (fun _ => false) :=
  ⟨fun _ => false, by simp, fun rest h => ⟨rest, by rw [Game.IsSchedule, Game.start, free]; exact h⟩⟩

theorem evict (h : GetsTo H red made) (room : H.room red ≤ H.context) (subset : ∀ k, red' k → red k)
    (inside : ∀ k, red k → k < H.n) : GetsTo H red' made := by
  suffices ∀ j, GetsTo H (fun k => if k < j then red' k else red k) made from (this H.n).congr (by grind)
  intro j
  induction j with
  | zero => exact h
  | succ j ih =>
    by_cases dropped : red j ∧ red' j = false
    case neg => exact ih.congr (by grind)
    obtain ⟨emitted, sinks, finish⟩ := ih
    refine congr (red := remove (fun k => if k < j then red' k else red k) j) ⟨emitted, sinks, fun rest h =>
      finish (.evict j :: rest) ⟨fits (Nat.le_trans (room_mono (by grind)) room), ?_, h⟩⟩ (by grind [remove])
    simp [Game.Allows, dropped]

/-- Compute `k`, with or without a slide, and emit it if it is a sink. -/
theorem compute (free : H.inputs = .free) (h : GetsTo H red made) (room : H.room red ≤ H.context)
    (room' : H.room red' ≤ H.context) (below : k < H.n) (parents : ∀ j ∈ H.parents k, red j)
    (again : made k → H.recompute)
    (result : red' = add red k ∨ ∃ j ∈ H.parents k, H.sliding ∧ red' = add (remove red j) k) :
    GetsTo H red' (add made k) := by
  obtain ⟨emitted, sinks, finish⟩ := h
  have can : H.CanCompute ⟨red, fun _ => false, made, emitted⟩ k := ⟨below, by simp [Game.given, free], parents, again⟩
  have ⟨isRed, finish⟩ : red' k ∧
      ∀ rest, H.Finishes ⟨red', fun _ => false, add made k, emitted⟩ rest → H.IsFeasible := by
    rcases result with rfl | ⟨j, parent, sliding, rfl⟩
    · exact ⟨by simp [add], fun rest h => finish (.compute k :: rest) ⟨fits room, can, h⟩⟩
    · exact ⟨by simp [add], fun rest h => finish (.slide k j :: rest) ⟨fits room, ⟨can, sliding, parent⟩, h⟩⟩
  by_cases sink : H.IsSink k
  · exact ⟨add emitted k, by grind [add], fun rest h =>
      finish (.emit k :: rest) ⟨fits room', ⟨by simp [free], sink, isRed⟩, h⟩⟩
  · exact ⟨emitted, by grind [add], finish⟩

end GetsTo

/-- Node `k` of `H` is `node k` of `G`, with the same size and the same parents among these. `index` is the inverse. -/
def IsCopy (G H : Game) (node index : Nat → Nat) (k : Nat) : Prop :=
  node k < G.n ∧ index (node k) = k ∧ H.size k = G.size (node k) ∧
    (∀ j ∈ H.parents k, j < H.n ∧ node j ∈ G.parents (node k)) ∧
    ∀ u ∈ G.parents (node k), index u < H.n → index u ∈ H.parents k

structure IsSubgame (G H : Game) (node index : Nat → Nat) : Prop where
  copy : ∀ k < H.n, IsCopy G H node index k
  room : ∃ memory ∈ G.memory, H.context = G.context + memory
  free : H.inputs = .free
  recompute : H.recompute = G.recompute
  sliding : H.sliding = G.sliding

namespace IsSubgame
variable {node index : Nat → Nat} (sub : IsSubgame G H node index) (P : Play G)

/-- The nodes of the subgame that are held at a time. -/
def shadow (H : Game) (node : Nat → Nat) (P : Play G) (t k : Nat) : Bool := k < H.n && P.held t (node k)

/-- Those that have been held by then. -/
def seen (H : Game) (node : Nat → Nat) (P : Play G) : Nat → Nat → Bool
  | 0, k => shadow H node P 0 k
  | t + 1, k => shadow H node P (t + 1) k || seen H node P t k

theorem seen_iff {t k : Nat} : seen H node P t k ↔ ∃ s ≤ t, shadow H node P s k := by
  induction t with
  | zero => simp [seen]
  | succ t ih => simp only [seen, Bool.or_eq_true, ih]; grind

include sub

theorem room_shadow (t : Nat) : H.room (shadow H node P t) ≤ H.context := by
  obtain ⟨memory, limit, context⟩ := sub.room
  have : H.room (shadow H node P t) ≤ G.room (P.held t) :=
    total_le_of_partners index List.nodup_range fun k member _ => by
      have ⟨below, inverse, size, _⟩ := sub.copy k (List.mem_range.1 member)
      exact ⟨node k, List.mem_range.2 below, inverse, by simp [shadow, List.mem_range.1 member, size]⟩
  have := P.room_held (t := t) limit
  have : G.room (P.red t) ≤ G.context := (P.fits t).1
  omega

/-- The sources that start in memory are computed first. -/
theorem getsTo_zero : GetsTo H (shadow H node P 0) (shadow H node P 0) := by
  let upTo (j k : Nat) : Bool := k < j && shadow H node P 0 k
  suffices ∀ j, GetsTo H (upTo j) (upTo j) from (this H.n).congr (by simp [upTo, shadow])
  have room (j : Nat) : H.room (upTo j) ≤ H.context := Nat.le_trans (room_mono (by simp [upTo])) (sub.room_shadow P 0)
  intro j
  induction j with
  | zero => exact (GetsTo.start sub.free).congr (by simp [upTo])
  | succ j ih =>
    by_cases stored : shadow H node P 0 j
    case neg => exact ih.congr (by grind)
    have next : upTo (j + 1) = add (upTo j) j := by funext k; grind [add]
    have ⟨below, source⟩ : j < H.n ∧ G.parents (node j) = [] := by
      simp [shadow, Play.held, Play.red, Play.blue, Game.start, Game.given] at stored
      simp [stored]
    refine (ih.compute sub.free (room j) (room (j + 1)) below (fun i parent => ?_) (by simp [upTo]) (.inl next)).congr
      (by simp [next])
    simpa [source] using ((sub.copy j below).2.2.2.1 i parent).2

theorem getsTo_succ {t : Nat} (h : GetsTo H (shadow H node P t) (seen H node P t)) :
    GetsTo H (shadow H node P (t + 1)) (seen H node P (t + 1)) := by
  have isSeen (k : Nat) (h : shadow H node P t k) : seen H node P t k := (seen_iff P).2 ⟨t, Nat.le_refl t, h⟩
  by_cases subset : ∀ k, shadow H node P (t + 1) k → shadow H node P t k
  · exact (h.evict (sub.room_shadow P t) subset (by simp +contextual [shadow])).congr (by grind [seen])
  obtain ⟨k, now, before⟩ : ∃ k, shadow H node P (t + 1) k ∧ ¬ shadow H node P t k := by simpa using subset
  have made (j : Nat) (now : shadow H node P (t + 1) j) (before : ¬ shadow H node P t j) :
      j < H.n ∧ P.Makes t (node j) := by
    have := @Play.held_succ G P t (node j)
    clear isSeen subset
    grind [shadow]
  obtain ⟨below, makes⟩ := made k now before
  have injective {i j : Nat} (hi : i < H.n) (hj : j < H.n) (same : node i = node j) : i = j := by
    rw [← (sub.copy i hi).2.1, same, (sub.copy j hj).2.1]
  have only (j : Nat) (now : shadow H node P (t + 1) j) (before : ¬ shadow H node P t j) : j = k :=
    injective (made j now before).1 below (Play.Enters.unique (.inl (made j now before).2) (.inl makes))
  obtain ⟨inside, _, _, parents, parents'⟩ := sub.copy k below
  clear made subset
  refine (h.compute sub.free (sub.room_shadow P t) (sub.room_shadow P (t + 1)) below (fun j parent => ?_)
    (fun earlier => ?_) ?_).congr fun j => ⟨rfl, ?_⟩
  · have edge : Edge G (node j) (node k) := ⟨inside, (parents j parent).2⟩
    simp [shadow, (parents j parent).1, Play.held_of_red ((makes.computes edge.not_given).parent_red edge)]
  · obtain ⟨s, le, held⟩ := (seen_iff P).1 earlier
    have : P.first (node k) < s := (Bool.or_eq_true_iff.1 (Bool.and_eq_true_iff.1 held).2).elim
      (Play.first_of_red · |>.2) (Play.first_of_blue · makes.not_stored |>.2)
    exact sub.recompute ▸ (makes.again (by omega)).2
  · by_cases kept : ∀ j, shadow H node P t j → shadow H node P (t + 1) j
    · exact .inl (funext fun j => by have := kept j; have := only j; clear parents parents' injective; grind [add])
    obtain ⟨j, was, lost⟩ : ∃ j, shadow H node P t j ∧ ¬ shadow H node P (t + 1) j := by simpa using kept
    have hj : j < H.n := of_decide_eq_true (Bool.and_eq_true_iff.1 was).1
    have ⟨red, gone⟩ : P.red t (node j) ∧ P.red (t + 1) (node j) = false := by
      simp [shadow, Play.held, hj, makes.keeps.1] at was lost
      simpa [lost] using was
    obtain ⟨sliding, parent, others⟩ := makes.keeps.2 _ red gone
    have inverse := (sub.copy j hj).2.1
    have stays (i : Nat) (was : shadow H node P t i) (other : i ≠ j) : shadow H node P (t + 1) i := by
      simp only [shadow, Play.held, makes.keeps.1, Bool.and_eq_true, Bool.or_eq_true, decide_eq_true_eq] at was ⊢
      exact ⟨was.1, was.2.imp_left (others _ · fun same => other (injective was.1 hj same))⟩
    refine .inr ⟨j, inverse ▸ parents' _ parent (inverse.symm ▸ hj), sub.sliding ▸ sliding, funext fun i => ?_⟩
    have := stays i; have := only i
    clear parents parents' injective others kept
    grind [add, remove]
  · have := only j; have := isSeen j
    clear parents parents' injective
    grind [seen, add]

theorem isFeasible (P : Play G) : H.IsFeasible := by
  have getsTo (t : Nat) : GetsTo H (shadow H node P t) (seen H node P t) := by
    induction t with
    | zero => exact sub.getsTo_zero P
    | succ t ih => exact sub.getsTo_succ P ih
  obtain ⟨emitted, sinks, finish⟩ := getsTo P.moves.length
  refine finish [] ⟨GetsTo.fits (sub.room_shadow P _), fun k sink => ?_⟩
  rw [if_neg (by simp [sub.free])]
  refine sinks k sink ((seen_iff P).2 ?_)
  cases stored : G.start.blue (node k)
  · have makes := P.makes_first _ (sub.copy k sink.1).1 stored
    exact ⟨_ + 1, makes.elim (·.lt_length) (·.lt_length), by
      simp [shadow, sink.1, Play.held_of_red ((P.rules _ _).enters (.inl makes))]⟩
  · exact ⟨0, Nat.zero_le _, by simp [shadow, sink.1, Play.held, Play.blue, stored]⟩

end IsSubgame

/-- `refute` checks the part's own `proof`, on the subgame. -/
def checkSubgraph (D : Dag G) (part : Json) (refute : ∀ H, Dag H → Json → Checked (H.IsLowerBound [])) :
    Outcome (Proved G) := do
  let ⟨memory, limit⟩ ← limitOf G
  let nodes ← field part "nodes" (array nat)
  let places := nodes.zipIdx.foldl (fun places (v, k) => places.setIfInBounds v k) (Array.replicate G.n nodes.size)
  let node (k : Nat) := nodes.getD k G.n
  let index (v : Nat) := places.getD v nodes.size
  let parents := nodes.map fun v => (((G.parents v).map index).filter (· < nodes.size)).mergeSort
  let H : Game := { G with
    n := nodes.size, parents := (parents.getD · []), size k := G.size (node k), cost k := G.cost (node k)
    context := G.context + memory, memory := some 0, inputs := .free }
  let ⟨copy⟩ ← checkBelow (P := IsCopy G H node index) H.n fun _ =>
    require (_ ∧ _) "a subgraph repeats a node, or has none"
  let ⟨refuted⟩ ← refute H (← checkDag H) (← field part "proof" pure)
  have sub : IsSubgame G H node index := ⟨copy, ⟨memory, limit, rfl⟩, rfl, rfl, rfl⟩
  return ⟨[], fun moves legal => (sub.isFeasible ⟨D, moves, legal⟩).elim fun moves legal => by
    simpa using refuted moves legal⟩

end Verify.Pebbling

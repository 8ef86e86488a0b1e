import Verify.Pebbling.Play

/-!
# What every schedule pays, and the room that it needs

Each node that is not given is computed. With inputs in memory, each source is loaded and each sink is stored, unless
it is isolated. Those moves are *compulsory*. The other lower bounds count the moves that come on top: computes and
loads of a value that has been in context before, and stores of a value that is no sink.

The chain `0 → 1 → 2` with its input in memory takes at least 2 calls and 2 transfers, and a context of 2.
-/

namespace Verify.Pebbling
variable {G : Game} {t v : Nat}

def compulsoryCalls (G : Game) : Nat := total (List.range G.n) fun v => if G.given v then 0 else G.cost v

def compulsoryTransfers (D : Dag G) : Nat :=
  total (List.range G.n) fun v => if G.inputs = .memory ∧ G.given v ≠ D.isSink v then G.size v else 0

/-- The room that making `v` takes besides its parents. A slide saves that of a parent. -/
def growth (G : Game) (v : Nat) : Nat := G.size v - if G.sliding then greatest (G.parents v) G.size else 0

/-- One step is too wide for the context, or the first or the last position is for the memory. -/
def isTooTight (D : Dag G) : Bool :=
  (List.range G.n).any (fun v => !G.start.blue v && G.context < total (G.parents v) G.size + growth G v) ||
    G.memory.any fun memory => G.inputs == .memory && memory < max (G.room G.given) (G.room D.isSink)

/-- What is due for some nodes is paid, if each has an event. -/
theorem total_le_events {events : List (Nat × Nat)} {due price : Nat → Nat}
    (pays : ∀ v, 0 < due v → due v ≤ price v ∧ ∃ t, (v, t) ∈ events) :
    total (List.range G.n) due ≤ total events (price ·.1) :=
  total_le_of_partners Prod.fst List.nodup_range fun v _ positive =>
    have ⟨le, t, member⟩ := pays v positive
    ⟨(v, t), member, rfl, le⟩

namespace Play
variable (P : Play G)

open Classical in
/-- The moves of one kind that meet a condition, each as its node and its time. -/
noncomputable def events (op : Op) (Q : Nat → Nat → Prop) : List (Nat × Nat) :=
  ((List.range P.moves.length).filter fun t => P.op t = some op ∧ Q (P.node t) t).map fun t => (P.node t, t)

theorem mem_events {op : Op} {Q : Nat → Nat → Prop} : (v, t) ∈ P.events op Q ↔ P.Does op t v ∧ Q v t := by
  have := @Does.lt_length G P t v op
  simp only [events, List.mem_map, List.mem_filter, List.mem_range, decide_eq_true_eq, Does] at this ⊢
  grind

noncomputable def recomputes := P.events .compute fun v t => P.first v < t
noncomputable def reloads := P.events .load fun v t => P.first v < t
noncomputable def spills := P.events .store fun v _ => ¬ G.IsSink v

noncomputable def extraCalls : Nat := total P.recomputes (G.cost ·.1)
noncomputable def extraTransfers : Nat := total P.reloads (G.size ·.1) + total P.spills (G.size ·.1)

/-- The price of all moves of one kind. -/
def paid (op : Op) (price : Nat → Nat) : Nat :=
  total (List.range P.moves.length) fun t => if P.op t = some op then price (P.node t) else 0

theorem paid_eq {op : Op} {price : Nat → Nat} :
    P.paid op price = total P.moves fun move => if opOf move = some op then price (nodeOf move) else 0 := by
  refine congrArg List.sum (List.ext_getElem (by simp) fun t _ lt => ?_)
  simp [Play.op, node, List.getElem?_eq_getElem (List.length_map _ ▸ lt)]

theorem calls_eq : G.calls P.moves = P.paid .compute G.cost := by
  rw [paid_eq]
  exact total_congr fun move _ => by cases move <;> rfl

theorem transfers_eq : G.transfers P.moves = P.paid .load G.size + P.paid .store G.size := by
  rw [paid_eq, paid_eq, ← total_add]
  exact total_congr fun move _ => by cases move <;> simp [opOf, nodeOf]

/-- What is due for each node is paid by a move that does not meet `Q`, so those that do come on top. -/
theorem due_add_events {op : Op} {price : Nat → Nat} (Q : Nat → Nat → Prop) (due : Nat → Nat)
    (pays : ∀ v < G.n, 0 < due v → due v ≤ price v ∧ ∃ t, P.Does op t v ∧ ¬ Q v t) :
    total (List.range G.n) due + total (P.events op Q) (price ·.1) ≤ P.paid op price := by
  classical
  have : total (List.range G.n) due ≤
      total (List.range P.moves.length) fun t => if P.op t = some op ∧ ¬ Q (P.node t) t then price (P.node t) else 0 :=
    total_le_of_partners P.node List.nodup_range fun v hv positive => by
      obtain ⟨le, t, does, other⟩ := pays v (List.mem_range.1 hv) positive
      exact ⟨t, List.mem_range.2 does.lt_length, does.2, by simp [does.1, does.2, other, le]⟩
  refine Nat.le_trans (Nat.add_le_add_right this _) ?_
  rw [events, total_map, total_filter, ← total_add]
  exact total_mono fun t _ => by grind

theorem le_calls : compulsoryCalls G + P.extraCalls ≤ G.calls P.moves := by
  rw [calls_eq]
  refine P.due_add_events _ _ fun v below positive => ?_
  have computed : G.given v = false := by grind
  exact ⟨by simp [computed], _, P.computes_first below computed, Nat.lt_irrefl _⟩

theorem le_transfers (D : Dag G) : compulsoryTransfers D + P.extraTransfers ≤ G.transfers P.moves := by
  have loads := P.due_add_events (op := .load) (price := G.size) (fun v t => P.first v < t)
    (fun v => if G.start.blue v ∧ ¬ D.isSink v then G.size v else 0) fun v below positive => by
      have ⟨stored, read⟩ : G.start.blue v ∧ ¬ D.isSink v := by grind
      obtain ⟨w, edge⟩ := D.read_iff.1 (by simpa [Dag.isSink, below] using read : D.read.contains v)
      have enters := (first_of_red ((P.computes_child edge).parent_red edge)).1
      exact ⟨by grind, _, enters.resolve_left fun makes => by simp [makes.not_stored] at stored, Nat.lt_irrefl _⟩
  have stores := P.due_add_events (op := .store) (price := G.size) (fun v _ => ¬ G.IsSink v)
    (fun v => if G.inputs = .memory ∧ G.given v = false ∧ D.isSink v then G.size v else 0) fun v below positive => by
      have ⟨inputs, computed, sink⟩ : G.inputs = .memory ∧ G.given v = false ∧ D.isSink v := by grind
      have blue := P.ends v (D.isSink_iff.1 sink)
      rw [if_pos inputs] at blue
      obtain ⟨t, _, stores⟩ := (stored_of_blue blue).resolve_left (by simp [not_stored_of_not_given computed])
      exact ⟨by grind, t, stores, fun other => other (D.isSink_iff.1 sink)⟩
  rw [transfers_eq]
  refine Nat.le_trans ?_ (Nat.add_le_add loads stores)
  rw [Nat.add_add_add_comm, ← total_add]
  exact Nat.add_le_add_right (total_mono fun v _ => by simp only [Game.start]; grind) _

/-- The context has room for what it holds when a value is first made, and for that value. -/
theorem room_add_growth (makes : P.Makes (P.first v) v) (below : v < G.n) :
    G.room (P.red (P.first v)) + growth G v ≤ G.context := by
  have absent : P.red (P.first v) v = false := Bool.eq_false_iff.2 fun red => Nat.lt_irrefl _ (first_of_red red).2
  generalize P.first v = t at makes absent
  have before := (P.fits t).1
  have after := (P.fits (t + 1)).1
  simp only [Makes, Does, red] at makes absent ⊢
  rcases P.step t with ⟨op, _⟩ | ⟨move, op, node, allowed, next⟩
  · simp [op] at makes
  rw [op, node] at makes
  cases move <;> simp [opOf, nodeOf] at makes <;> subst makes <;> simp only [next, Position.after, room_add] at after
  case slide v over =>
    have := room_remove (G := G) (set := (P.position t).red) (v := over)
    have := le_greatest (f := G.size) allowed.2.2
    have := allowed.2.1
    grind [remove, growth]
  all_goals grind [growth]

theorem not_tooTight (D : Dag G) (P : Play G) : isTooTight D = false := by
  simp only [isTooTight, Bool.or_eq_false_iff, List.any_eq_false, Option.any_eq_false, List.mem_range]
  constructor
  · intro v below tight
    simp only [Bool.and_eq_true, Bool.not_eq_true', decide_eq_true_eq] at tight
    have := P.room_add_growth (P.makes_first v below tight.1) below
    have := total_le_room (set := P.red (P.first v)) (D.distinct v below) fun u parent =>
      have edge : Edge G u v := ⟨below, parent⟩
      ⟨D.parent_lt edge, (P.computes_child edge).parent_red edge⟩
    omega
  · intro memory limit
    simp only [Bool.and_eq_false_imp, beq_iff_eq, decide_eq_false_iff_not, Nat.not_lt, Nat.max_le]
    refine fun inputs => ⟨Nat.le_trans (room_mono fun v _ given => ?_) ((P.fits 0).2 memory limit),
      Nat.le_trans (room_mono fun v _ sink => ?_) ((P.fits P.moves.length).2 memory limit)⟩
    · simp [Game.start, inputs, given]
    · simpa [inputs] using P.ends v (D.isSink_iff.1 sink)

/-- Nothing that takes room is computed twice. A value of size 0 could as well have stayed in context. -/
def Once : Prop := ∀ t v, P.Makes t v → P.first v < t → G.size v = 0

/-- A value that is stored and loaded again, which takes two extra transfers. -/
def IsSpilled (v : Nat) : Prop := (∃ t, (v, t) ∈ P.reloads) ∧ ∃ t, (v, t) ∈ P.spills

open Classical in
theorem room_spilled :
    G.room (P.IsSpilled ·) ≤ total P.reloads (G.size ·.1) ∧ G.room (P.IsSpilled ·) ≤ total P.spills (G.size ·.1) := by
  constructor <;> refine total_le_events fun v positive => ?_ <;>
    have spilled : P.IsSpilled v := Decidable.by_contra fun h => by simp [h] at positive
  · exact ⟨by simp [spilled], spilled.1⟩
  · exact ⟨by simp [spilled], spilled.2⟩

/-- If nothing is computed twice, a value that leaves the context before it is read goes through memory. -/
theorem Once.isSpilled {P : Play G} {w : Nat} (once : P.Once) (edge : Edge G v w) (positive : 0 < G.size v)
    (made : G.start.blue v = false) (done : P.first v < t) (needed : t ≤ P.first w) (out : ¬ P.red t v) :
    P.IsSpilled v := by
  obtain ⟨s, later, _, enters⟩ := (red_since needed ((P.computes_child edge).parent_red edge)).resolve_left out
  have loads := enters.resolve_left fun makes => by have := once s v makes (by omega); omega
  obtain ⟨r, stores⟩ := loads.stored made
  exact ⟨⟨s, P.mem_events.2 ⟨loads, by omega⟩⟩, r, P.mem_events.2 ⟨stores, edge.not_sink⟩⟩

end Play

/-- The given nodes below this are there once the nodes in `done` have been made. -/
def arrivals (G : Game) (done : Nat → Bool) : Nat :=
  if G.inputs = .memory then G.n else greatest (List.range G.n) fun v => if G.given v ∧ done v then v + 1 else 0

theorem Play.not_makes_arrived (P : Play G) {done : Nat → Bool} {t v : Nat} (early : ∀ u, done u → P.first u < t)
    (given : G.given v) (arrived : v < arrivals G done) : ¬ P.Makes t v := fun makes => by
  have arrives := makes.resolve_left fun computes => by simp [computes.not_given] at given
  obtain ⟨stream, _, fresh, _⟩ := (P.rules t v).input arrives
  rw [arrivals, if_neg (by simp [stream])] at arrived
  refine Nat.not_le_of_lt arrived (greatest_le fun u member => ?_)
  split
  next h =>
    refine Nat.lt_of_not_le fun le => fresh ?_
    have makes' := P.makes_first u (List.mem_range.1 member) (by simp [Game.start, stream])
    rcases Nat.eq_or_lt_of_le le with rfl | lt
    · exact makes'.made (early v h.2)
    have arrives' := makes'.resolve_left fun computes => by simp [computes.not_given] at h
    rcases since (Holds := fun t => (P.position t).made v) (fun t => (P.rules t v).made.1) (Nat.zero_le _)
      (((P.rules _ u).input arrives').2.2.2 v lt given) with made | ⟨_, _, before, earlier⟩
    · cases made
    · exact earlier.made (Nat.lt_trans before (early u h.2))
  next => exact Nat.zero_le v

/-- The least cost of computing again a value that takes room. -/
def leastCost (G : Game) : Nat := least ((List.range G.n).filter fun v => !G.given v && 0 < G.size v) G.cost

theorem Play.once_or_again (P : Play G) : P.Once ∨ (G.recompute ∧ leastCost G ≤ P.extraCalls) := by
  refine Classical.or_iff_not_imp_right.2 fun other t v makes later => Nat.eq_zero_of_not_pos fun positive => other ?_
  have ⟨computes, allowed⟩ := makes.again later
  have paid : G.cost v ≤ P.extraCalls := le_total (f := (G.cost ·.1)) (P.mem_events.2 ⟨computes, later⟩)
  have below := ((P.rules t v).compute computes).1
  exact ⟨allowed, Nat.le_trans (least_le (by simp [below, computes.not_given, positive])) paid⟩

end Verify.Pebbling

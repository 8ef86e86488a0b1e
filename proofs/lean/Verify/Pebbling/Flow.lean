import Verify.Pebbling.Charges
import Verify.Pebbling.Evidence

/-!
# The proof by a `flow`

Take the moment just before `node` is first computed. The proof is a flow along edges into that node and its
descendants. Call a value *remade* if it is not held at the moment and is made later. What flows into a descendant or a
remade value comes from a value that is held or remade. At most `perSize` times its size leaves a held value, and the
room is limited. So the rest starts at remade values, and at most `perCost` times its cost starts at each.

With a `perCost` of 0, five disjoint paths show that a context and a memory of 4 together are not enough.
-/

namespace Verify.Pebbling
open Lean (Json)
open Reading
variable {G : Game}

structure Arc where
  (tail head amount : Nat)

/-- What flows along the arcs whose end `key` is `v`. -/
def flowAt (arcs : List Arc) (key : Arc → Nat) (v : Nat) : Nat := total (arcs.filter (key · == v)) (·.amount)

theorem total_flowAt {arcs : List Arc} {key : Arc → Nat} {n : Nat} (inside : ∀ arc ∈ arcs, key arc < n)
    (Q : Nat → Prop) [DecidablePred Q] : (total arcs fun arc => if Q (key arc) then arc.amount else 0) =
      total (List.range n) fun v => if Q v then flowAt arcs key v else 0 := by
  have fibres := total_fibres (l := arcs) (key := key) (n := n) (f := fun arc => if Q (key arc) then arc.amount else 0)
  rw [total_congr (l := arcs) fun arc member => if_pos (inside arc member)] at fibres
  refine fibres.symm.trans (total_congr fun v _ => ?_)
  rw [total_congr (g := fun arc => if Q v then arc.amount else 0) fun arc member => by
    rw [eq_of_beq (List.mem_filter.1 member).2]]
  by_cases h : Q v <;> simp [flowAt, h]

structure Flow where
  (node perSize perCost : Nat)
  arcs : List Arc
  /-- The node's ancestors. -/
  done : Nat → Bool
  /-- The node and its descendants. -/
  later : Nat → Bool

namespace Flow
variable (G) (F : Flow)

/-- Any amount may start at a value that is never remade. -/
def IsKept (arrived v : Nat) : Prop :=
  (G.given v ∧ v < arrived) ∨ v ∈ G.parents F.node ∨ (G.recompute = false ∧ F.done v)

/-- Not too much passes through a value, or starts at it. -/
def IsBalanced (arrived v leaving entering : Nat) : Prop :=
  leaving ≤ F.perSize * G.size v ∧
    (leaving ≤ entering + (if F.done v then F.perCost * G.cost v else 0) ∨ F.IsKept G arrived v)

instance {arrived v leaving entering : Nat} : Decidable (F.IsBalanced G arrived v leaving entering) := by
  unfold IsBalanced IsKept; infer_instance

structure Valid : Prop where
  computed : F.node < G.n ∧ G.given F.node = false
  done : ∀ v, F.done v → Reaches G v F.node ∧ v ≠ F.node
  later : ∀ v, F.later v → Reaches G F.node v
  arcs : ∀ arc ∈ F.arcs, Edge G arc.tail arc.head ∧ F.later arc.tail = false
  balanced : ∀ v < G.n, F.IsBalanced G (arrivals G F.done) v (flowAt F.arcs Arc.tail v) (flowAt F.arcs Arc.head v)

/-- What flows in all, less what the room can carry. -/
def excess (memory : Nat) : Nat :=
  (total F.arcs fun arc => if F.later arc.head then arc.amount else 0) -
    F.perSize * (G.context + memory - growth G F.node)

variable {G F}

/-- **The flow bound.** -/
theorem Valid.excess_le (valid : F.Valid G) {memory : Nat} (limit : G.memory = some memory) (P : Play G) :
    F.excess G memory ≤ F.perCost * P.extraCalls := by
  classical
  let moment := P.first F.node
  have computes := P.computes_first valid.computed.1 valid.computed.2
  have early (v : Nat) (h : F.done v) : P.first v < moment :=
    (P.first_lt_of_reaches (valid.done v h).1).resolve_left (valid.done v h).2
  obtain ⟨Remade, remade⟩ : ∃ Remade : Nat → Prop, ∀ v,
    Remade v ↔ F.later v = false ∧ ¬ P.held moment v ∧ ∃ t, moment ≤ t ∧ P.Makes t v := ⟨_, fun _ => Iff.rfl⟩
  have arcs : ∀ arc ∈ F.arcs, (if F.later arc.head then arc.amount else 0) + (if Remade arc.head then arc.amount else 0)
      ≤ (if P.held moment arc.tail then arc.amount else 0) + (if Remade arc.tail then arc.amount else 0) := by
    intro arc member
    obtain ⟨edge, before⟩ := valid.arcs arc member
    have supplied (t : Nat) (after : moment ≤ t) (h : P.Makes t arc.head) : P.held moment arc.tail ∨ Remade arc.tail :=
      Classical.or_iff_not_imp_left.2 fun out =>
        have ⟨s, after, _, makes⟩ :=
          (Play.held_since after ((h.computes edge.not_given).parent_red edge)).resolve_left out
        (remade _).2 ⟨before, out, s, after, makes⟩
    have one := fun h => supplied _ (P.first_le (valid.later _ h)) (.inl (P.computes_child edge))
    have other := fun h => ((remade arc.head).1 h).2.2.elim fun t ht => supplied t ht.1 ht.2
    have apart := fun h => ((remade arc.head).1 h).1
    clear supplied remade early
    grind
  have nodes : ∀ v ∈ List.range G.n,
      (if P.held moment v then flowAt F.arcs Arc.tail v else 0) + (if Remade v then flowAt F.arcs Arc.tail v else 0) ≤
        F.perSize * (if P.held moment v then G.size v else 0) + (if Remade v then flowAt F.arcs Arc.head v else 0) +
          F.perCost * (if Remade v ∧ F.done v ∧ ¬ G.given v then G.cost v else 0) := by
    intro v member
    have below := List.mem_range.1 member
    obtain ⟨through, starts⟩ := valid.balanced v below
    by_cases h : Remade v
    case neg => by_cases held : P.held moment v <;> simp [h, held, through]
    obtain ⟨_, out, t, after, makes⟩ := (remade v).1 h
    have again := fun done => makes.again (Nat.lt_of_lt_of_le (early v done) after)
    rcases starts with le | ⟨given, arrived⟩ | parent | ⟨once, done⟩
    · by_cases done : F.done v
      · simpa [h, out, done, (again done).1.not_given] using le
      · simpa [h, out, done] using le
    · exact absurd makes (P.not_makes_arrived (fun u done => Nat.lt_of_lt_of_le (early u done) after) given arrived)
    · exact absurd (Play.held_of_red (computes.parent_red ⟨valid.computed.1, parent⟩)) out
    · simp [(again done).2] at once
  have calls : (total (List.range G.n) fun v => if Remade v ∧ F.done v ∧ ¬ G.given v then G.cost v else 0) ≤
      P.extraCalls := total_le_events fun v positive => by
    split at positive
    next h =>
      obtain ⟨_, _, t, after, makes⟩ := (remade v).1 h.1
      have again := Nat.lt_of_lt_of_le (early v h.2.1) after
      exact ⟨Nat.le_of_eq (if_pos h), t, P.mem_events.2 ⟨(makes.again again).1, again⟩⟩
    next => omega
  have room : (total (List.range G.n) fun v => if P.held moment v then G.size v else 0) ≤
      G.context + memory - growth G F.node := by
    have := P.room_held (t := P.first F.node) limit
    have := P.room_add_growth (.inl computes) valid.computed.1
    show G.room (P.held (P.first F.node)) ≤ _
    omega
  have tails := fun arc member => P.dag.parent_lt (valid.arcs arc member).1
  have arcs := total_mono arcs
  have nodes := total_mono nodes
  simp only [total_add, total_mul] at arcs nodes
  rw [total_flowAt (key := Arc.head) (fun arc member => (valid.arcs arc member).1.1) Remade, total_flowAt tails Remade,
    total_flowAt tails (P.held moment ·)] at arcs
  have := Nat.mul_le_mul_left F.perSize room
  have := Nat.mul_le_mul_left F.perCost calls
  unfold excess
  omega

end Flow

def checkFlow (D : Dag G) (part : Json) : Outcome (Proved G) := do
  let ⟨memory, limit⟩ ← limitOf G
  let node ← field part "node" nat
  let perSize ← field part "per_size" nat
  let perCost ← field part "per_cost" nat
  let arcs : List Arc ← field part "edges" <| list fun json => do
    let [tail, head, amount] ← list nat json | reject "an edge of a flow is no triple"
    return { tail, head, amount }
  let R := D.relatives [node]
  let F : Flow := { node, perSize, perCost, arcs, done v := R.precedes v 0 && v != node, later v := R.follows v 0 }
  let ⟨computed⟩ ← require (node < G.n ∧ G.given node = false) "the node of a flow is a source"
  let ⟨along⟩ ← require (∀ arc ∈ arcs, Edge G arc.tail arc.head ∧ F.later arc.tail = false)
    "a flow leaves the DAG, or goes on too far"
  let arrived := arrivals G F.done
  let leaving := group Arc.tail arcs
  let entering := group Arc.head arcs
  let ⟨balanced⟩ ← checkBelow G.n fun v =>
    require (F.IsBalanced G arrived v (total (leaving.getD v []) (·.amount)) (total (entering.getD v []) (·.amount)))
      "too much of a flow passes through a value, or starts at it"
  have valid : F.Valid G := {
    computed, arcs := along, later := fun _ => R.of_follows (k := 0) rfl
    done := fun _ h => (Bool.and_eq_true_iff.1 h).imp (R.of_precedes (k := 0) rfl) bne_iff_ne.1
    balanced := by simpa only [leaving, entering, getD_group, flowAt] using balanced }
  let excess := F.excess G memory
  reachFloor part <| proveOnTop D (if perCost = 0 ∧ 0 < excess then [] else [(divideUp excess perCost, 0)]) fun P => by
    have paid : excess ≤ perCost * P.extraCalls := valid.excess_le limit P
    rw [if_neg fun ⟨free, _⟩ => by rw [free] at paid; omega]
    exact ⟨_, List.mem_singleton_self _, divideUp_le paid, Nat.zero_le _⟩

end Verify.Pebbling

import Std.Data.HashSet.Lemmas
import Verify.Checked
import Verify.Definitions

/-!
# The graph of a game

`checkDag` confirms that a game's graph is a DAG: a topological sort proposes ranks, and each edge must raise them.

Facts about ancestors come from `spread`, which passes values along the edges. Passing bit masks down `0 → 1 → 2`
from a bit at node 1 marks 1 and 2, the descendants. Any order of the edges gives true facts, so nothing is proved
about the order. A topological one gives all the facts.
-/

namespace Verify.Pebbling

def Edge (G : Game) (u v : Nat) : Prop := v < G.n ∧ u ∈ G.parents v

instance {G : Game} {u v : Nat} : Decidable (Edge G u v) := inferInstanceAs (Decidable (_ ∧ _))

/-- `u` is the node itself, or one of its ancestors. -/
inductive Reaches (G : Game) (u : Nat) : Nat → Prop where
  | refl : Reaches G u u
  | step {v w : Nat} : Reaches G u v → Edge G v w → Reaches G u w

variable {G : Game} {u v w : Nat}

theorem Reaches.trans (first : Reaches G u v) (second : Reaches G v w) : Reaches G u w := by
  induction second with
  | refl => exact first
  | step _ edge ih => exact ih.step edge

theorem Edge.reaches (edge : Edge G u v) : Reaches G u v := .step .refl edge

theorem Edge.not_given (edge : Edge G u v) : G.given v = false := by
  simp [Game.given, List.ne_nil_of_mem edge.2]

theorem Edge.not_sink (edge : Edge G u v) : ¬ G.IsSink u := fun sink => sink.2 v edge.1 edge.2

/-- The proof that a game's graph is a DAG, with what is worked out once for all checks. -/
structure Dag (G : Game) where
  rank : Nat → Nat
  /-- Edges, in a topological order of their ends. -/
  edges : List (Nat × Nat)
  /-- The nodes that are parents. -/
  read : Std.HashSet Nat
  ranked : ∀ {u v}, Edge G u v → u < G.n ∧ rank u < rank v ∧ rank v < G.n
  distinct : ∀ v < G.n, (G.parents v).Nodup
  edge_of_mem : ∀ e ∈ edges, Edge G e.1 e.2
  read_iff : ∀ {u}, read.contains u ↔ ∃ v, Edge G u v

/-- Kahn's topological sort, from the sinks up. It leaves out what leads to a cycle. -/
def sortNodes (G : Game) : List Nat := Id.run do
  let mut children := Array.replicate G.n 0
  for v in List.range G.n do
    for u in G.parents v do
      children := children.modify u (· + 1)
  let mut ready := (List.range G.n).filter (children.getD · 0 == 0)
  let mut order := []
  for _ in List.range G.n do
    let v :: rest := ready | break
    order := v :: order
    ready := rest
    for u in G.parents v do
      children := children.modify u (· - 1)
      if children.getD u 0 == 0 then ready := u :: ready
  return order

/-- Each item is related to the next. -/
@[specialize] def linked (related : Nat → Nat → Bool) : List Nat → Bool
  | a :: b :: rest => related a b && linked related (b :: rest)
  | _ => true

theorem pairwise_of_linked {related : Nat → Nat → Bool} {R : Nat → Nat → Prop} (link : ∀ a b, related a b → R a b)
    (trans : ∀ a b c, R a b → R b c → R a c) : ∀ {l : List Nat}, linked related l → l.Pairwise R
  | [], _ | [_], _ => by simp
  | a :: b :: rest, h => by
    obtain ⟨head, tail⟩ := Bool.and_eq_true_iff.1 h
    have tail := pairwise_of_linked link trans tail
    have head := link a b head
    exact .cons (List.forall_mem_cons.2 ⟨head, fun c hc => trans a b c head (List.rel_of_pairwise_cons tail hc)⟩) tail

theorem pairwise_reaches {l : List Nat} (path : linked (Edge G · ·) l) : l.Pairwise (Reaches G) :=
  pairwise_of_linked (related := (Edge G · ·)) (R := Reaches G) (fun _ _ h => Edge.reaches (of_decide_eq_true h))
    (fun _ _ _ => Reaches.trans) path

def checkDag (G : Game) : Outcome (Dag G) := do
  let order := sortNodes G
  let ranks := order.zipIdx.foldl (fun ranks (v, k) => ranks.setIfInBounds v k) (Array.replicate G.n 0)
  let rank (v : Nat) := ranks.getD v 0
  let ⟨ranked⟩ ← checkBelow G.n fun v =>
    require (∀ u ∈ G.parents v, u < G.n ∧ rank u < rank v ∧ rank v < G.n) "the graph has a cycle"
  let ⟨rising⟩ ← checkBelow G.n fun v => require (linked (· < ·) (G.parents v)) "some parents are out of order"
  return {
    rank
    edges := (order.filter (· < G.n)).flatMap fun v => (G.parents v).map (·, v)
    read := .ofList ((List.range G.n).flatMap G.parents)
    ranked := fun edge => ranked _ edge.1 _ edge.2
    distinct := fun v hv => (pairwise_of_linked (R := (· < ·)) (by simp) (by omega) (rising v hv)).imp Nat.ne_of_lt
    edge_of_mem := by
      simp only [List.mem_flatMap, List.mem_map, List.mem_filter, decide_eq_true_eq]
      rintro _ ⟨v, ⟨_, hv⟩, u, hu, rfl⟩
      exact ⟨hv, hu⟩
    read_iff := by simp [Edge, Std.HashSet.contains_ofList] }

namespace Dag
variable (D : Dag G)

def isSink (v : Nat) : Bool := v < G.n && !D.read.contains v

theorem isSink_iff : D.isSink v ↔ G.IsSink v := by
  simp only [isSink, Bool.and_eq_true, decide_eq_true_eq, Bool.not_eq_true', ← Bool.not_eq_true, D.read_iff]
  simp [Game.IsSink, Edge]

include D in
theorem parent_lt (edge : Edge G u v) : u < G.n := (D.ranked edge).1

include D in
/-- Induction from the sinks up. -/
theorem induction {Q : Nat → Prop} (step : ∀ v, (∀ w, Edge G v w → Q w) → Q v) (v : Nat) : Q v := by
  induction h : G.n - D.rank v using Nat.strongRecOn generalizing v with
  | ind k ih => exact step v fun w edge => ih _ (by have := D.ranked edge; omega) w rfl

/-- The nodes from which an edge of some kind starts. -/
def tails (kind : Nat → Nat → Bool) : Std.HashSet Nat := .ofList ((D.edges.filter fun e => kind e.1 e.2).map (·.1))

theorem of_tails {kind : Nat → Nat → Bool} (h : (D.tails kind).contains u) : ∃ v, Edge G u v ∧ kind u v := by
  simp only [tails, Std.HashSet.contains_ofList, List.contains_iff_mem, List.mem_map, List.mem_filter] at h
  obtain ⟨e, ⟨member, chosen⟩, rfl⟩ := h
  exact ⟨e.2, D.edge_of_mem e member, chosen⟩

/-- The edges turned round, from the sinks up. -/
def backwards : List (Nat × Nat) := D.edges.reverse.map Prod.swap

theorem edge_of_mem_backwards (e : Nat × Nat) (h : e ∈ D.backwards) : Edge G e.2 e.1 := by
  obtain ⟨e, member, rfl⟩ := List.mem_map.1 h
  exact D.edge_of_mem e (List.mem_reverse.1 member)

end Dag

/-- A number for each of `n` nodes. Each seed is joined to that of its node. Then, for each edge in turn, the number
at its start is joined to that at its end. -/
@[inline] def spread (n : Nat) (join : Nat → Nat → Nat) (blank : Nat) (seeds edges : List (Nat × Nat)) : Array Nat :=
  let put (values : Array Nat) (v x : Nat) := values.setIfInBounds v (join (values.getD v blank) x)
  edges.foldl (fun values e => put values e.2 (values.getD e.1 blank))
    (seeds.foldl (fun values seed => put values seed.1 seed.2) (Array.replicate n blank))

/-- What holds of the seeds, and is kept by joins and along edges, holds of the result. -/
theorem spread_sound {n blank : Nat} {join : Nat → Nat → Nat} {seeds edges : List (Nat × Nat)} (Q : Nat → Nat → Prop)
    (ofBlank : ∀ v, Q v blank) (ofJoin : ∀ v x y, Q v x → Q v y → Q v (join x y))
    (ofSeed : ∀ seed ∈ seeds, Q seed.1 seed.2) (ofEdge : ∀ e ∈ edges, ∀ x, Q e.1 x → Q e.2 x) :
    ∀ v, Q v ((spread n join blank seeds edges).getD v blank) := by
  let All (values : Array Nat) := ∀ v, Q v (values.getD v blank)
  have put {values : Array Nat} {v x : Nat} (all : All values) (h : Q v x) :
      All (values.setIfInBounds v (join (values.getD v blank) x)) := fun u => by
    rw [Array.getD_eq_getD_getElem?, Array.getElem?_setIfInBounds]
    split
    next same =>
      subst same
      by_cases inside : v < values.size
      · rw [if_pos inside]; exact ofJoin v _ x (all v) h
      · rw [if_neg inside]; exact ofBlank v
    · simpa using all u
  refine List.foldlRecOn (motive := All) _ _ ?_ fun _ all e he => put all (ofEdge e he _ (all _))
  refine List.foldlRecOn (motive := All) _ _ ?_ fun _ all seed hs => put all (ofSeed seed hs)
  intro v
  rw [Array.getD_eq_getD_getElem?, Array.getElem?_replicate]
  split <;> exact ofBlank v

/-- For each node a mask, with bit `k` set if it is reached from `nodes[k]` along the edges. -/
def masks (n : Nat) (nodes : List Nat) (edges : List (Nat × Nat)) : Array Nat :=
  spread n (· ||| ·) 0 (nodes.zipIdx.map fun (m, k) => (m, 1 <<< k)) edges

theorem masks_sound {n m k : Nat} {nodes : List Nat} {edges : List (Nat × Nat)} (R : Nat → Prop)
    (listed : nodes[k]? = some m) (start : R m) (step : ∀ e ∈ edges, R e.1 → R e.2) :
    ∀ v, ((masks n nodes edges).getD v 0).testBit k → R v := by
  refine spread_sound (fun v mask => mask.testBit k → R v) (by simp) ?_ ?_ fun e he _ h bit => step e he (h bit)
  · intro v x y hx hy bit
    exact (Bool.or_eq_true_iff.1 (Nat.testBit_or .. ▸ bit)).elim hx hy
  · simp only [List.forall_mem_map, List.mem_zipIdx_iff_getElem?, Nat.one_shiftLeft, Nat.testBit_two_pow]
    intro seed found bit
    rw [of_decide_eq_true bit, listed] at found
    exact Option.some.inj found ▸ start

/-- The ancestors and the descendants of some listed nodes. -/
structure Relatives (G : Game) (nodes : List Nat) where
  /-- `precedes v k` says that `v` is `nodes[k]` or an ancestor of it. -/
  precedes : Nat → Nat → Bool
  follows : Nat → Nat → Bool
  of_precedes : ∀ {v m k}, nodes[k]? = some m → precedes v k → Reaches G v m
  of_follows : ∀ {v m k}, nodes[k]? = some m → follows v k → Reaches G m v

@[noinline] def Dag.relatives (D : Dag G) (nodes : List Nat) : Relatives G nodes :=
  let above := masks G.n nodes D.backwards
  let below := masks G.n nodes D.edges
  { precedes v k := (above.getD v 0).testBit k
    follows v k := (below.getD v 0).testBit k
    of_precedes {v m _} listed :=
      masks_sound (Reaches G · m) listed .refl (fun e he => (D.edge_of_mem_backwards e he).reaches.trans) v
    of_follows {v m _} listed := masks_sound (Reaches G m) listed .refl (fun e he h => h.step (D.edge_of_mem e he)) v }

end Verify.Pebbling

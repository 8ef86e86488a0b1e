import Verify.Pebbling.Charges

/-!
# Paths across a moment

A *moment* is the position just after some node is first made. Its ancestors have been made by then, and its
descendants have not. So a path from an ancestor to a descendant has a value that is still needed. If that is not in
context at the moment, it has to come back.
-/

namespace Verify.Pebbling

/-- An edge of a path. Snapshots charge either the `store` of its tail, or the load. -/
structure Link where
  (tail head : Nat)
  store : Bool

/-- A path, and the amount that a proof gives it. -/
structure Path where
  (amount start stop : Nat)
  links : List Link

/-- The path through these nodes, in which `-1 - u` stands for `u` with its store charged. -/
def Path.through (amount : Nat) (marks : List Int) : Path :=
  let node : Int → Nat | .ofNat u | .negSucc u => u
  { amount, start := node (marks.headD 0), stop := node (marks.getLastD 0)
    links := marks.zipWith (fun a b => ⟨node a, node b, a < 0⟩) marks.tail }

/-- The links are edges, and lead from `start` to `stop`. -/
def leads (G : Game) (stop start : Nat) : List Link → Bool
  | [] => start == stop
  | link :: rest => link.tail == start && Edge G link.tail link.head && leads G stop link.head rest

/-- The path runs from `m` or an ancestor to a descendant. -/
structure Path.Crosses (G : Game) (m : Nat) (path : Path) : Prop where
  leads : leads G path.stop path.start path.links
  above : Reaches G path.start m
  below : Reaches G m path.stop
  apart : m ≠ path.stop

variable {G : Game}

def checkCrosses {nodes : List Nat} (R : Relatives G nodes) (m k : Nat) (listed : nodes[k]? = some m) (path : Path) :
    Checked (path.Crosses G m) := do
  let ⟨leads⟩ ← require (leads G path.stop path.start path.links) "a path leaves the DAG"
  let ⟨h⟩ ← require (R.precedes path.start k ∧ R.follows path.stop k ∧ m ≠ path.stop) "a path does not cross"
  return ⟨leads, R.of_precedes listed h.1, R.of_follows listed h.2.1, h.2.2⟩

/-- The path's amount, charged to each of its values but the last. -/
def Path.onValues (path : Path) : List Charge := path.links.map fun link => { node := link.tail, amount := path.amount }

theorem Path.le_due {path : Path} {link : Link} {set : Nat → Bool} (member : link ∈ path.links)
    (below : link.tail < G.n) (h : set link.tail) : path.amount ≤ due (eachOf G set) path.onValues :=
  Pebbling.le_due { node := link.tail, amount := path.amount } _ (List.mem_map.2 ⟨link, member, rfl⟩)
    (mem_eachOf below h) ⟨rfl, Nat.le_refl _, Nat.le_refl _⟩

theorem Path.le_price {path : Path} {link : Link} {price : Nat → Nat} (within : Within path.onValues price)
    (member : link ∈ path.links) : path.amount ≤ price link.tail :=
  Nat.le_trans (Pebbling.le_due { node := link.tail, amount := path.amount } _ (List.mem_map.2 ⟨link, member, rfl⟩)
    (List.mem_singleton_self _) ⟨rfl, Nat.le_refl _, Nat.le_refl _⟩) (within (link.tail, 0))

theorem Path.Crosses.times {path : Path} {m : Nat} (h : path.Crosses G m) (P : Play G) :
    P.first path.start < P.first m + 1 ∧ P.first m + 1 ≤ P.first path.stop :=
  ⟨Nat.lt_succ_of_le (P.first_le h.above), (P.first_lt_of_reaches h.below).resolve_left h.apart⟩

theorem Path.Crosses.makes_stop {path : Path} {m : Nat} (h : path.Crosses G m) (P : Play G) :
    P.Makes (P.first path.stop) path.stop := by
  have ⟨_, _, below, apart⟩ := h
  generalize path.stop = w at below apart
  cases below with
  | refl => exact absurd rfl apart
  | step _ edge => exact .inl (P.computes_child edge)

namespace Play
variable (P : Play G) {links : List Link} {u w moment : Nat}

/-- Some edge of the path leads from a value that has been made to one that has not. -/
theorem exists_crossing (path : leads G w u links) (done : P.first u < moment) (pending : moment ≤ P.first w) :
    ∃ link ∈ links, Edge G link.tail link.head ∧ P.first link.tail < moment ∧ moment ≤ P.first link.head := by
  induction links generalizing u with
  | nil => obtain rfl := eq_of_beq path; omega
  | cons link rest ih =>
    simp only [leads, Bool.and_eq_true, beq_iff_eq, decide_eq_true_eq] at path
    obtain ⟨⟨rfl, edge⟩, path⟩ := path
    by_cases early : P.first link.head < moment
    · exact (ih path early).imp fun _ => And.imp_left (List.mem_cons_of_mem _)
    · exact ⟨link, by simp, edge, done, by omega⟩

/-- The tail of the edge is red at the moment, or is loaded again after it, for a compute of the head by `stop`. -/
def Supplies (moment stop : Nat) (link : Link) : Prop :=
  P.red moment link.tail ∨ Edge G link.tail link.head ∧
    ∃ t s, moment ≤ t ∧ t < s ∧ s ≤ stop ∧ (link.tail, t) ∈ P.reloads ∧ P.Does .compute s link.head

/-- Follow a path back from the first compute of its end, for as long as its values were made after the moment. -/
theorem trace (path : leads G w u links) (done : G.start.blue u → P.first u < moment) (pending : moment ≤ P.first w)
    (makes : P.Makes (P.first w) w) :
    (∃ link ∈ links, P.Supplies moment (P.first w) link) ∨ ∃ t, moment ≤ t ∧ t ≤ P.first w ∧ P.Makes t u := by
  induction links generalizing u with
  | nil => obtain rfl := eq_of_beq path; exact .inr ⟨_, pending, Nat.le_refl _, makes⟩
  | cons link rest ih =>
    simp only [leads, Bool.and_eq_true, beq_iff_eq, decide_eq_true_eq] at path
    obtain ⟨⟨rfl, edge⟩, path⟩ := path
    rcases ih path (by simp [not_stored_of_not_given edge.not_given]) with ⟨other, member, h⟩ | ⟨s, after, by_stop, h⟩
    · exact .inl ⟨other, by simp [member], h⟩
    have computes := h.computes edge.not_given
    rcases red_since after (computes.parent_red edge) with red | ⟨t, after, before, makes | loads⟩
    · exact .inl ⟨link, by simp, .inl red⟩
    · exact .inr ⟨t, after, by omega, makes⟩
    refine .inl ⟨link, by simp, .inr ⟨edge, t, s, after, before, by_stop, P.mem_events.2 ⟨loads, ?_⟩, computes⟩⟩
    cases stored : G.start.blue link.tail
    · exact (first_of_blue ((P.rules t _).load loads) stored).2
    · exact Nat.lt_of_lt_of_le (done stored) after

end Play
end Verify.Pebbling

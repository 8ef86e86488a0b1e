import Std.Data.HashMap.Lemmas
import Verify.Pebbling.Bounds

/-!
# Charging amounts to events

An *event* is something that happens to a node in a period, such as a load. A `Charge` asks an amount of the events of
one node in a range of periods, and is *due* if one of them happens. If no possible event is charged more than its
price, then what is due is at most the price of the events that happen. That is weak duality.

Charges of 2 on periods 0 to 1 and of 3 on periods 1 to 2 are within a price of 5. With period 1 left out of either,
they are within a price of 3.
-/

namespace Verify.Pebbling

/-- The items under each key. -/
@[inline] def group {α : Type} (key : α → Nat) (items : List α) : Std.HashMap Nat (List α) :=
  items.foldr (fun a groups => groups.alter (key a) fun others => a :: others.getD []) ∅

theorem getD_group {α : Type} {key : α → Nat} {items : List α} {v : Nat} :
    (group key items).getD v [] = items.filter (key · == v) := by
  induction items with
  | nil => simp [group]
  | cons a items ih =>
    rw [group, List.foldr_cons, Std.HashMap.getD_alter, List.filter_cons, ← ih]
    split
    next same => rw [← eq_of_beq same, Std.HashMap.getD_eq_getD_getElem?]; rfl
    next => rfl

structure Charge where
  node : Nat
  amount : Nat
  first : Nat := 0
  last : Nat := 0

def Charge.Covers (c : Charge) (event : Nat × Nat) : Prop := c.node = event.1 ∧ c.first ≤ event.2 ∧ event.2 ≤ c.last

instance {c : Charge} {event : Nat × Nat} : Decidable (c.Covers event) := inferInstanceAs (Decidable (_ ∧ _))

def due (events : List (Nat × Nat)) (charges : List Charge) : Nat :=
  total charges fun c => if ∃ event ∈ events, c.Covers event then c.amount else 0

variable {events : List (Nat × Nat)} {charges : List Charge} {price : Nat → Nat}

theorem le_due (c : Charge) (event : Nat × Nat) (charged : c ∈ charges) (happens : event ∈ events)
    (covers : c.Covers event) : c.amount ≤ due events charges :=
  Nat.le_trans (Nat.le_of_eq (if_pos ⟨event, happens, covers⟩).symm)
    (le_total (f := fun c => if ∃ event ∈ events, c.Covers event then c.amount else 0) charged)

theorem due_flatMap {α : Type} {l : List α} {f : α → List Charge} :
    due events (l.flatMap f) = total l fun a => due events (f a) := total_flatMap

/-- No event is charged more than the price of its node. -/
def Within (charges : List Charge) (price : Nat → Nat) : Prop := ∀ event, due [event] charges ≤ price event.1

theorem Within.due_le (within : Within charges price) : due events charges ≤ total events (price ·.1) := by
  induction events with
  | nil => simp [due]
  | cons event events ih =>
    refine Nat.le_trans ?_ (Nat.add_le_add (within event) ih)
    rw [due, due, due, ← total_add]
    exact total_mono fun c _ => by
      by_cases h : c.Covers event <;> by_cases h' : ∃ e ∈ events, c.Covers e <;>
        simp [h, h', -Prod.exists]

theorem Within.of_mem {α : Type} {l : List α} {f : α → List Charge} {a : α} (within : Within (l.flatMap f) price)
    (member : a ∈ l) : Within (f a) price := fun event =>
  Nat.le_trans (le_total (f := fun a => due [event] (f a)) member) (due_flatMap ▸ within event)

/-- An event in period 0 for each node of a set. -/
def eachOf (G : Game) (set : Nat → Bool) : List (Nat × Nat) := ((List.range G.n).filter set).map (·, 0)

theorem mem_eachOf {G : Game} {set : Nat → Bool} {v : Nat} (below : v < G.n) (h : set v) : (v, 0) ∈ eachOf G set := by
  simp [eachOf, below, h]

/-- At `time`, the sum of the charges goes `up` or `down`. Period `p` is at time `2p + 1`. -/
structure Change where
  (time up down : Nat)

def Charge.changes (c : Charge) : List Change :=
  [⟨2 * c.first + 1, c.amount, 0⟩, ⟨2 * max c.first (c.last + 1), 0, c.amount⟩]

/-- The highest sum that changes reach on the way. -/
def peak (changes : List Change) : Nat := changes.foldr (fun c rest => c.up + rest - c.down) 0

theorem le_peak {changes : List Change} (sorted : changes.Pairwise (·.time ≤ ·.time)) (time : Nat) :
    (total changes fun c => if c.time ≤ time then c.up else 0) ≤
      (total changes fun c => if c.time ≤ time then c.down else 0) + peak changes := by
  induction sorted with
  | nil => simp
  | @cons c rest later _ ih =>
    by_cases past : c.time ≤ time
    · simp only [total_cons, past, if_true, peak, List.foldr_cons] at ih ⊢
      omega
    · have := total_mono (l := rest) (f := fun c => if c.time ≤ time then c.up else 0) (g := fun _ => 0)
        fun d hd => by have := later d hd; split <;> omega
      simp only [total_cons, past, if_false, total_const] at this ⊢
      omega

/-- Whether the charges of one node stay within its price in each period. -/
def affordable (charges : List Charge) (price : Nat) : Bool :=
  total charges (·.amount) ≤ price || peak ((charges.flatMap Charge.changes).mergeSort (·.time ≤ ·.time)) ≤ price

theorem due_le_of_affordable {price : Nat} (h : affordable charges price) (event : Nat × Nat) :
    due [event] charges ≤ price := by
  rcases Bool.or_eq_true_iff.1 h with h | h <;> refine Nat.le_trans ?_ (of_decide_eq_true h)
  · exact total_mono fun c _ => by split <;> simp
  have sorted := List.pairwise_mergeSort (le := fun a b : Change => a.time ≤ b.time) (by simp; omega) (by simp; omega)
    (charges.flatMap Charge.changes)
  have high := le_peak (sorted.imp of_decide_eq_true) (2 * event.2 + 1)
  simp only [total_perm (List.mergeSort_perm ..), total_flatMap] at high
  refine Nat.le_of_add_le_add_left (Nat.le_trans ?_ high)
  rw [due, ← total_add]
  refine total_mono fun c _ => ?_
  simp only [Charge.changes, total_cons, total_nil, List.mem_singleton, exists_eq_left, Charge.Covers]
  grind

def checkWithin (charges : List Charge) (price : Nat → Nat) (reason : String) : Checked (Within charges price) := do
  let ⟨h⟩ ← require ((group (·.node) charges).toList.all fun entry => affordable entry.2 (price entry.1)) reason
  return ⟨fun event => by
    have : due [event] charges = due [event] ((group (·.node) charges).getD event.1 []) := by
      rw [getD_group, due, due, total_filter]
      exact total_congr fun c _ => by by_cases same : c.node = event.1 <;> simp [Charge.Covers, same]
    rw [this, Std.HashMap.getD_eq_getD_getElem?]
    cases found : (group (·.node) charges)[event.1]? with
    | none => exact Nat.zero_le _
    | some own =>
      exact due_le_of_affordable
        (List.all_eq_true.1 h (_, own) (Std.HashMap.mem_toList_iff_getElem?_eq_some.2 found)) _⟩

end Verify.Pebbling

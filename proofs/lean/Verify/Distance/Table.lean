import Verify.Distance.Lists

/-!
# Entries, candidates and budgets

Lower bounds speak of a table only through what each entry demands. Entry `x * width + c` is the cell of state `x` in
column `c`. A candidate gives each state a position of `m + 1` coordinates: its label, and then its cube.

Say that writing 1 to variable 0 leads from `x` to `y`. A candidate keeps that entry if coordinate 0 of `y` is 1, and
`x` and `y` agree in all others. A getter that reads 1 at `x` demands the same, with `x` in place of `y`.
`Verify.Distance.Entries` makes such a table of an interface.
-/

namespace Verify.Distance

/-- Coordinate `i` of `y` is to be `a`, and `x` is to have the same position but for that. -/
structure Effect where
  (x y i a : Nat)
  deriving DecidableEq

structure Table where
  (n m width : Nat)
  /-- The number of values of each coordinate. -/
  size : Nat → Nat
  effect : Nat → Effect
  /-- A guess at an entry that every candidate keeps exactly if it keeps this one. -/
  partner : Nat → Nat
  valid : ∀ e, (effect e).x < n ∧ (effect e).y < n ∧ (effect e).i < m

structure Candidate (T : Table) where
  position : Nat → Nat → Nat
  bounded : ∀ x j, position x j < T.size j
  apart : ∀ x < T.n, ∀ y < T.n, (∀ j ≤ T.m, position x j = position y j) → x = y

/-- That an entry is changed, or that it is kept. -/
structure Condition where
  entry : Nat
  changed : Bool

def Table.entries (T : Table) : Nat := T.n * T.width

namespace Candidate
variable {T : Table} (C : Candidate T)

def Keeps (f : Effect) : Prop := C.position f.y f.i = f.a ∧ ∀ j, j ≠ f.i → C.position f.x j = C.position f.y j

open Classical in
noncomputable def changes (e : Nat) : Bool := ¬ C.Keeps (T.effect e)

theorem changes_eq_false {e : Nat} : C.changes e = false ↔ C.Keeps (T.effect e) := by simp [changes]

noncomputable def fails (c : Condition) : Bool := C.changes c.entry != c.changed

/-- The total amount of the changed entries. -/
noncomputable def total (amount : Nat → Nat) : Nat :=
  sumOver (List.range T.entries) fun e => if C.changes e then amount e else 0

variable {C}

/-- A kept write that moves a bit starts from the other value. -/
theorem Keeps.source {f : Effect} (keeps : C.Keeps f) (hx : f.x < T.n) (hy : f.y < T.n) (moves : f.x ≠ f.y)
    (bit : T.size f.i = 2) : C.position f.x f.i = 1 - f.a := by
  have differs : C.position f.x f.i ≠ C.position f.y f.i := fun same =>
    moves <| C.apart _ hx _ hy fun j _ => if h : j = f.i then h ▸ same else keeps.2 j h
  have := C.bounded f.x f.i; have := C.bounded f.y f.i; have := keeps.1
  omega

theorem le_total {entries : List Nat} {amount : Nat → Nat} (once : entries.Nodup)
    (below : ∀ e ∈ entries, e < T.entries) :
    sumOver entries (fun e => if C.changes e then amount e else 0) ≤ C.total amount :=
  sumOver_subset once fun e he => List.mem_range.2 (below e he)

theorem total_mono {f g : Nat → Nat} (h : ∀ e, f e ≤ g e) : C.total f ≤ C.total g :=
  sumOver_mono fun e _ => by split; exact h e; exact Nat.le_refl _

theorem total_mul {c : Nat} {f : Nat → Nat} : C.total (fun e => c * f e) = c * C.total f := by
  rw [total, total, ← sumOver_mul]; exact sumOver_congr fun _ _ => by split <;> rfl

theorem total_sumOver {items : List Nat} {f : Nat → Nat → Nat} :
    C.total (fun e => sumOver items (f · e)) = sumOver items fun k => C.total (f k) := by
  unfold total; rw [sumOver_swap]; exact sumOver_congr fun _ _ => by split <;> simp

end Candidate

namespace Table
variable (T : Table)

/-- The state, the coordinate and the value that a condition decides. A bit that is not one value is the other. -/
def pin (c : Condition) : Option (Nat × Nat × Nat) :=
  let f := T.effect c.entry
  if c.changed = false then some (f.y, f.i, f.a)
  else if f.x = f.y ∧ T.size f.i = 2 ∧ f.a < 2 then some (f.y, f.i, 1 - f.a) else none

/-- The first of two equivalent entries: two with one effect, or a write of a bit and its undo. -/
def representative (e : Nat) : Nat :=
  let other := T.partner e
  if e ≤ other then e else
    let f := T.effect e
    let g := T.effect other
    if f = g ∨ f.x ≠ f.y ∧ T.size f.i = 2 ∧ g.x = f.y ∧ g.y = f.x ∧ g.i = f.i ∧ f.a + g.a = 1 then other else e

/-- Entries that `first` represents. -/
def members (first : Nat) : List Nat :=
  let other := T.partner first
  (if first < other then [first, other] else [first]).filter fun e => e < T.entries ∧ T.representative e = first

variable {T} {C : Candidate T}

theorem position_of_pin {c : Condition} {y i a : Nat} (meets : C.fails c = false) (h : T.pin c = some (y, i, a)) :
    C.position y i = a := by
  have meets : C.changes c.entry = c.changed := by simpa [Candidate.fails] using meets
  simp only [pin] at h
  split at h
  · cases h; exact (C.changes_eq_false.1 (meets.trans ‹_›)).1
  · split at h <;> cases h
    rename_i changed bit
    have := C.bounded (T.effect c.entry).y (T.effect c.entry).i
    have : C.position (T.effect c.entry).y (T.effect c.entry).i ≠ (T.effect c.entry).a := fun same =>
      changed (meets ▸ C.changes_eq_false.2 ⟨same, fun _ _ => by rw [bit.1]⟩)
    omega

@[simp] theorem changes_representative {e : Nat} : C.changes (T.representative e) = C.changes e := by
  have undo {x y i a b : Nat} (hx : x < T.n) (hy : y < T.n) (moves : x ≠ y) (bit : T.size i = 2) (sum : a + b = 1)
      (keeps : C.Keeps ⟨x, y, i, a⟩) : C.Keeps ⟨y, x, i, b⟩ :=
    ⟨(keeps.source hx hy moves bit).trans (by simp only; omega), fun j hj => (keeps.2 j hj).symm⟩
  simp only [representative]
  split; rfl
  split; rotate_left; rfl
  rename_i equivalent
  have ⟨hx, hy, _⟩ := T.valid e
  suffices C.Keeps (T.effect (T.partner e)) ↔ C.Keeps (T.effect e) by simp [Candidate.changes, this]
  generalize T.effect e = f, T.effect (T.partner e) = g at *
  obtain rfl | ⟨moves, bit, h1, h2, h3, sum⟩ := equivalent
  · rfl
  · cases g; cases h1; cases h2; cases h3
    exact ⟨undo hy hx moves.symm bit (by simp only at sum; omega), undo hx hy moves bit sum⟩

theorem of_mem_members {e first : Nat} (h : e ∈ T.members first) : e < T.entries ∧ T.representative e = first := by
  simpa using (List.mem_filter.1 h).2

/-- No entry is paid for twice. -/
theorem members_le_total {firsts : List Nat} (once : firsts.Nodup) (amount : Nat → Nat) :
    sumOver firsts (fun e => if C.changes e then sumOver (T.members e) amount else 0) ≤ C.total amount := by
  refine Nat.le_trans (Nat.le_of_eq ?_) (C.le_total (entries := firsts.flatMap T.members) ?_ ?_)
  · rw [sumOver_flatMap]
    refine sumOver_congr fun first _ => ?_
    rw [sumOver_congr (f := fun e => if C.changes e then amount e else 0)
      (g := fun e => if C.changes first then amount e else 0) fun e he => by simp [← (of_mem_members he).2]]
    split <;> simp
  · refine List.pairwise_flatMap.2 ⟨fun first _ => .filter _ ?_, once.imp fun differ e he e' he' same => differ ?_⟩
    · split <;> simp; omega
    · rw [← (of_mem_members he).2, same, (of_mem_members he').2]
  · exact List.forall_mem_flatMap.2 fun _ _ _ he => (of_mem_members he).1

end Table

/-- Changing entry `e` takes `amount e` from the budget of number `budget e`. No budget may pay more than `cap`. -/
structure Budgets where
  (budget amount : Nat → Nat)
  cap : Nat

namespace Budgets
variable {T : Table} (B : Budgets)

/-- What budget `b` pays for an entry. -/
def charge (b e : Nat) : Nat := if B.budget e = b then B.amount e else 0

def Allow (C : Candidate T) : Prop := ∀ b, C.total (B.charge b) ≤ B.cap

/-- What an entry costs, if each budget has a multiplier. -/
def cost (multipliers : Array Nat) (e : Nat) : Nat := multipliers.getD (B.budget e) 0 * B.amount e

/-- The most that all entries together may then cost. -/
def most (multipliers : Array Nat) : Nat := B.cap * sumOver (List.range multipliers.size) (multipliers.getD · 0)

variable {B} {C : Candidate T}

theorem total_cost (multipliers : Array Nat) : C.total (B.cost multipliers) =
    sumOver (List.range multipliers.size) fun b => multipliers.getD b 0 * C.total (B.charge b) := by
  simp only [← Candidate.total_mul, ← Candidate.total_sumOver]
  refine congrArg _ (funext fun e => ?_)
  rw [sumOver_congr (g := fun b => if B.budget e = b then multipliers.getD b 0 * B.amount e else 0)
    fun b _ => by unfold charge; split <;> rfl, sumOver_single, cost]
  split <;> simp [*]

theorem Allow.total_cost_le (allowed : B.Allow C) (multipliers : Array Nat) :
    C.total (B.cost multipliers) ≤ B.most multipliers := by
  rw [total_cost, most, ← sumOver_mul]
  exact sumOver_mono fun b _ => Nat.mul_comm .. ▸ Nat.mul_le_mul_right _ (allowed b)

end Budgets
end Verify.Distance

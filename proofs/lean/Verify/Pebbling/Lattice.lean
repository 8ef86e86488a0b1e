import Verify.Pebbling.Compulsory
import Verify.Pebbling.Counting

/-!
# Transfers on a lattice

Rows are disjoint paths, and so are columns. Each column meets rows in their order. A *crossing* is a node on a row and
a column that starts neither. Let a move have `room` for R values of the lattice, before and after it together.

Two values lie on the lines of two crossings at most, and of those one is behind them and one ahead.

**Loads.** Take the first compute on the lattice before which both lines of a crossing have a red value. The later of
the two has entered by a load or as a start, and has R - 2 partners at most. So there are crossings / (R - 2) entries.

**Stores,** if nothing is computed twice. From a crossing, follow the last computed value of each of its lines, until
one ends its line or leaves the context. That value has R partners at most. So crossings / R values end or are stored.

A grid of 10 by 10 crossings has 20 starts. With R = 4 it takes 50 entries, and so 30 loads past the compulsory ones.
-/

namespace Verify.Pebbling
variable {G : Game} {s t x x' y z : Nat}

structure Lattice where
  /-- `line true` gives the row of a node, and `line false` its column. -/
  line : Bool → Nat → Option Nat
  /-- Whether a node starts one of its lines, or ends one. -/
  (start stop : Nat → Bool)
  /-- The least size of a value on a line. -/
  size : Nat

namespace Lattice
variable (G) (L : Lattice)

def on (v : Nat) : Bool := (L.line true v).isSome || (L.line false v).isSome
def crossing (v : Nat) : Bool := (L.line true v).isSome && (L.line false v).isSome && !L.start v
def room : Nat := max 3 (G.context / L.size + G.sliding.toNat)

structure Valid : Prop where
  positive : 0 < L.size
  sized : ∀ v, L.on v → v < G.n ∧ L.size ≤ G.size v
  before : ∀ d v, (L.line d v).isSome → L.start v = false → ∃ u, Edge G u v ∧ L.line d u = L.line d v
  after : ∀ d v, (L.line d v).isSome → L.stop v = false → ∃ w, Edge G v w ∧ L.line d w = L.line d v
  ordered : ∀ a b i i', (L.line false a).isSome → L.line false b = L.line false a →
    L.line true a = some i → L.line true b = some i' → i ≤ i' → Reaches G a b

/-- `y` lies on one line of the crossing `x`, and `z` on the other. -/
def Meets (x y z : Nat) : Prop := L.crossing x ∧ ∃ d, L.line d y = L.line d x ∧ L.line (!d) z = L.line (!d) x

variable {G L}

theorem isSome_of_crossing (h : L.crossing x) (d : Bool) : (L.line d x).isSome := by cases d <;> grind [crossing]
theorem not_start (h : L.crossing x) : L.start x = false := by grind [crossing]
theorem on_of_isSome {d : Bool} (h : (L.line d x).isSome) : L.on x := by cases d <;> simp [on, h]

theorem Meets.symm (h : L.Meets x y z) : L.Meets x z y := h.imp_right fun ⟨d, hy, hz⟩ => ⟨!d, hz, by simpa using hy⟩

theorem Meets.on (h : L.Meets x y z) : L.on y := h.2.elim fun d hd => on_of_isSome (hd.1 ▸ isSome_of_crossing h.1 d)

/-- A value of the lattice that is not red is made. -/
def IsWork (L : Lattice) (P : Play G) (s : Nat) : Prop := ∃ v, L.on v ∧ P.Makes s v ∧ ¬ P.red s v

/-- A value is red from its first time until `t`. -/
def Stays (P : Play G) (y t : Nat) : Prop := P.first y < t ∧ ∀ r, P.first y < r → r ≤ t → P.red r y

/-- At time `t`, the value `y` is computed as the end of a line, or else first leaves the context. -/
def Closes (L : Lattice) (P : Play G) (y : Nat) : Bool → Nat → Prop
  | true, t => L.stop y ∧ t = P.first y
  | false, t => P.IsSpilled y ∧ Stays P y t ∧ ¬ P.red (t + 1) y

/-- `y` is `x` or later on its line, and is red before or after move `t`. -/
def Beyond (L : Lattice) (P : Play G) (d : Bool) (x y t : Nat) : Prop :=
  L.line d y = L.line d x ∧ P.first x ≤ P.first y ∧ (P.red t y ∨ P.red (t + 1) y)

/-- At time `t`, the last computed value of this line of `x` has stayed in context, and is not its end. -/
def IsOpen (L : Lattice) (P : Play G) (d : Bool) (x t : Nat) : Prop :=
  ∃ y w, L.line d y = L.line d x ∧ P.first x ≤ P.first y ∧ G.given y = false ∧ Stays P y t ∧
    Edge G y w ∧ L.line d w = L.line d x ∧ t ≤ P.first w

namespace Valid
variable (valid : L.Valid G) (P : Play G)
include valid

theorem computes (h : L.crossing x) : P.Does .compute (P.first x) x :=
  (valid.before true x (isSome_of_crossing h _) (not_start h)).elim fun _ h => P.computes_child h.1

/-- On one column, the order of the rows is that of the times. -/
theorem compare {a b i i' : Nat} (ha : (L.line false a).isSome) (same : L.line false b = L.line false a)
    (row : L.line true a = some i) (row' : L.line true b = some i') :
    (i < i' → P.first a < P.first b) ∧ (i' < i → P.first b < P.first a) ∧ (i = i' → a = b) := by
  have down := fun le => P.first_lt_of_reaches (valid.ordered a b i i' ha same row row' le)
  have up := fun le => P.first_lt_of_reaches (valid.ordered b a i' i (same ▸ ha) same.symm row' row le)
  clear valid
  grind

theorem eq_of_lines (P : Play G) (h : L.crossing x) (same : ∀ d, L.line d y = L.line d x) : x = y :=
  have ⟨_, row⟩ := Option.isSome_iff_exists.1 (isSome_of_crossing h true)
  (valid.compare P (isSome_of_crossing h false) (same false) row ((same true).trans row)).2.2 rfl

/-- Of two crossings on the lines of the same two values, one is behind them and one ahead. -/
theorem meets_twice (h : L.Meets x y z) (h' : L.Meets x' y z) :
    x = x' ∨ ∃ a b, (a = y ∧ b = z ∨ a = z ∧ b = y) ∧
      (P.first x < P.first b ∧ P.first a < P.first x' ∨ P.first b < P.first x ∧ P.first x' < P.first a ∨
        x = b ∧ x' = a) := by
  have opposite {a b : Nat} (row : L.line true a = L.line true x) (column : L.line false b = L.line false x)
      (row' : L.line true b = L.line true x') (column' : L.line false a = L.line false x') :
      P.first x < P.first b ∧ P.first a < P.first x' ∨ P.first b < P.first x ∧ P.first x' < P.first a ∨
        x = b ∧ x' = a := by
    obtain ⟨i, hi⟩ := Option.isSome_iff_exists.1 (isSome_of_crossing h.1 true)
    obtain ⟨i', hi'⟩ := Option.isSome_iff_exists.1 (isSome_of_crossing h'.1 true)
    have one := valid.compare P (isSome_of_crossing h.1 false) column hi (row'.trans hi')
    have other := valid.compare P (isSome_of_crossing h'.1 false) column' hi' (row.trans hi)
    rcases Nat.lt_trichotomy i i' with lt | same | gt
    · exact .inl ⟨one.1 lt, other.2.1 lt⟩
    · exact .inr (.inr ⟨one.2.2 same, other.2.2 same.symm⟩)
    · exact .inr (.inl ⟨one.2.1 gt, other.1 gt⟩)
  obtain ⟨d, hy, hz⟩ := h.2
  obtain ⟨d', hy', hz'⟩ := h'.2
  cases d <;> cases d'
  · exact .inl (valid.eq_of_lines P h.1 (Bool.forall_bool.2 ⟨hy'.symm.trans hy, hz'.symm.trans hz⟩))
  · exact .inr ⟨z, y, by simp, opposite hz hy hy' hz'⟩
  · exact .inr ⟨y, z, by simp, opposite hy hz hz' hy'⟩
  · exact .inl (valid.eq_of_lines P h.1 (Bool.forall_bool.2 ⟨hz'.symm.trans hz, hy'.symm.trans hy⟩))

theorem count_le_room (t : Nat) :
    count (List.range G.n) (fun z => L.on z ∧ (P.red t z ∨ P.red (t + 1) z)) ≤ L.room G := by
  have red (t : Nat) : count (List.range G.n) (fun z => L.on z ∧ P.red t z) ≤ G.context / L.size := by
    rw [Nat.le_div_iff_mul_le valid.positive, Nat.mul_comm]
    exact Nat.le_trans (mul_count_le fun z _ h => by simpa [h.2] using (valid.sized z h.1).2) (P.fits t).1
  refine Nat.le_trans ?_ (Nat.le_max_right ..)
  rcases P.red_change t with fewer | more | ⟨sliding, v, one⟩
  · exact Nat.le_add_right_of_le (Nat.le_trans (count_mono fun z _ => And.imp_right (·.elim id (fewer z))) (red t))
  · exact Nat.le_add_right_of_le (Nat.le_trans (count_mono fun z _ => And.imp_right (·.elim (more z) id)) (red _))
  have single : count (List.range G.n) (· = v) ≤ count [v] fun _ => True :=
    count_le_of_partners Eq List.nodup_range (by simp) (by simp)
  refine Nat.le_trans (count_mono fun z _ h => ?_)
    (Nat.le_trans count_or (Nat.add_le_add (red t) (Nat.le_trans single (by simp [count, sliding]))))
  exact (h.2.elim .inl (one z)).imp_left (⟨h.1, ·⟩)

theorem ne_of_meets (meets : L.Meets x y z) (red : P.red s y) (pending : s ≤ P.first x) : z ≠ y := by
  rintro rfl
  obtain ⟨crossing, d, one, other⟩ := meets
  obtain rfl : x = z := valid.eq_of_lines P crossing (by cases d <;> simp_all)
  exact Nat.not_le_of_lt (Play.first_of_red red).2 pending

/-- Before some work, a red value has so many partners with which it meets a crossing to come. -/
theorem count_ahead (work : L.IsWork P s) (y : Nat) :
    count (List.range G.n) (fun x => P.red s y ∧ s ≤ P.first x ∧ ∃ z, P.red s z ∧ L.Meets x y z) ≤ L.room G - 2 := by
  by_cases present : L.on y ∧ P.red s y
  case neg => rw [count_eq_zero fun x ⟨red, _, _, _, meets⟩ => present ⟨meets.on, red⟩]; exact Nat.zero_le _
  obtain ⟨v, on, makes, out⟩ := work
  refine Nat.le_trans (m := count (List.range G.n) fun z => (L.on z ∧ P.red s z) ∧ z ≠ y) ?_ ?_
  · refine count_le_of_partners (fun x z => s ≤ P.first x ∧ P.red s z ∧ L.Meets x y z) List.nodup_range
      (fun x _ ⟨red, pending, z, red', meets⟩ => ⟨z, List.mem_range.2 (Play.lt_of_red red'),
        ⟨⟨meets.symm.on, red'⟩, valid.ne_of_meets P meets red pending⟩, pending, red', meets⟩) fun x x' z h h' => ?_
    have := (Play.first_of_red present.2).2
    have := (Play.first_of_red h.2.1).2
    have := h.1; have := h'.1
    rcases valid.meets_twice P h.2.2 h'.2.2 with same | ⟨a, b, ⟨rfl, rfl⟩ | ⟨rfl, rfl⟩, _ | _ | ⟨rfl, _⟩⟩ <;> omega
  have := count_lt (Q := fun z => (L.on z ∧ P.red s z) ∧ z ≠ y) (fun _ => And.left) y
    (List.mem_range.2 (Play.lt_of_red present.2)) ⟨present, by simp⟩
  have := count_lt (Q := fun z => L.on z ∧ P.red s z) (Q' := fun z => L.on z ∧ (P.red s z ∨ P.red (s + 1) z))
    (fun _ => And.imp_right .inl) v (List.mem_range.2 (valid.sized v on).1)
    ⟨⟨on, .inr ((P.rules s v).enters (.inl makes))⟩, fun h => out h.2⟩
  have := valid.count_le_room P s
  omega

/-- A crossing is met, at the next work, by a value that is loaded or starts a line, and a partner. -/
theorem exists_entry (crossing : L.crossing x) : ∃ y t s z, P.Enters t y ∧ (P.Makes t y → L.start y) ∧
    (t < s ∧ L.IsWork P s ∧ ∀ r, t < r → L.IsWork P r → s ≤ r) ∧
      P.red s y ∧ s ≤ P.first x ∧ P.red s z ∧ L.Meets x y z := by
  let Active (s : Nat) := L.IsWork P s ∧ ∃ y z, P.red s y ∧ P.red s z ∧ L.Meets x y z
  have computes := valid.computes P crossing
  have atLast : Active (P.first x) :=
    have ⟨y, edge, row⟩ := valid.before true x (isSome_of_crossing crossing _) (not_start crossing)
    have ⟨z, edge', column⟩ := valid.before false x (isSome_of_crossing crossing _) (not_start crossing)
    ⟨⟨x, on_of_isSome (isSome_of_crossing crossing true), .inl computes,
        fun red => Nat.lt_irrefl _ (Play.first_of_red red).2⟩,
      y, z, computes.parent_red edge, computes.parent_red edge', crossing, true, row, column⟩
  obtain ⟨s, ⟨work, y, z, red, red', meets⟩, least⟩ := exists_least atLast
  have pending := least _ atLast
  have ⟨y, z, t, lt, enters, out, stays, stays', meets⟩ : ∃ y z t, t < s ∧ P.Enters t y ∧ ¬ P.red t y ∧
      (∀ r, t < r → r ≤ s → P.red r y) ∧ (∀ r, t ≤ r → r ≤ s → P.red r z) ∧ L.Meets x y z := by
    obtain ⟨t, lt, enters, out, stays⟩ := Play.last_entry red
    obtain ⟨t', lt', enters', out', stays'⟩ := Play.last_entry red'
    rcases Nat.lt_trichotomy t t' with early | rfl | late
    · exact ⟨z, y, t', lt', enters', out', stays', fun r _ => stays r (by omega), meets.symm⟩
    · exact absurd (enters'.unique enters) (valid.ne_of_meets P meets red pending)
    · exact ⟨y, z, t, lt, enters, out, stays, fun r _ => stays' r (by omega), meets⟩
  refine ⟨y, t, s, z, enters, fun makes => ?_, ⟨lt, work, fun r after work => Nat.le_of_not_lt fun before => ?_⟩,
    stays s lt (Nat.le_refl s), pending, stays' s (by omega) (Nat.le_refl s), meets⟩
  · refine Decidable.by_contra fun inner => Nat.not_le_of_lt lt (least t ⟨⟨y, meets.on, makes, out⟩, ?_⟩)
    obtain ⟨d, one, other⟩ := meets.2
    obtain ⟨u, edge, same⟩ := valid.before d y (one ▸ isSome_of_crossing crossing d) (by simpa using inner)
    exact ⟨u, z, (makes.computes edge.not_given).parent_red edge, stays' t (Nat.le_refl t) (by omega), crossing, d,
      same.trans one, other⟩
  · exact Nat.not_le_of_lt before
      (least r ⟨work, y, z, stays r after (by omega), stays' r (by omega) (by omega), meets⟩)

/-- **Loads**, if no start is made twice. -/
theorem crossings_le_loads (fresh : ∀ t v, L.on v → L.start v → P.Makes t v → t ≤ P.first v) :
    count (List.range G.n) (L.crossing ·) ≤
      (L.room G - 2) * (((List.range G.n).filter L.start).length + count P.reloads (L.on ·.1)) := by
  let entries := ((List.range G.n).filter L.start).map (fun v => (v, P.first v)) ++ P.reloads.filter (L.on ·.1)
  refine Nat.le_trans (count_le_mul entries (fun e s => e.2 < s ∧ L.IsWork P s ∧ ∀ r, e.2 < r → L.IsWork P r → s ≤ r) _
    (fun _ _ _ h h' => Nat.le_antisymm (h.2.2 _ h'.1 h'.2.1) (h'.2.2 _ h.1 h.2.1))
    (fun e s h => valid.count_ahead P h.2.1 e.1) fun x crossing => ?_) (by simp [entries, count_eq_length])
  obtain ⟨y, t, s, z, enters, starts, next, red, pending, partner⟩ := valid.exists_entry P crossing
  refine ⟨(y, t), ?_, s, next, red, pending, z, partner⟩
  have on := partner.2.on
  rcases Nat.eq_or_lt_of_le enters.first.2 with rfl | again
  · refine List.mem_append_left _ (List.mem_map_of_mem (List.mem_filter.2 ⟨List.mem_range.2 enters.lt, ?_⟩))
    refine Decidable.by_contra fun inner => ?_
    obtain ⟨d, one, _⟩ := partner.2.2
    obtain ⟨u, edge, _⟩ := valid.before d y (one ▸ isSome_of_crossing crossing d) (by simpa using inner)
    exact inner (starts (.inl (P.computes_child edge)))
  · have loads := enters.resolve_left fun makes => Nat.not_le_of_lt again (fresh t y on (starts makes) makes)
    exact List.mem_append_right _ (List.mem_filter.2 ⟨P.mem_events.2 ⟨loads, again⟩, on⟩)

/-- When a value is computed on a line of a crossing, it ends that line or keeps it open. -/
theorem arrive {d : Bool} (crossing : L.crossing x) (same : L.line d y = L.line d x) (later : P.first x ≤ P.first y)
    (computes : P.Does .compute (P.first y) y) :
    L.Beyond P d x y (P.first y) ∧ ((∃ kind, L.Closes P y kind (P.first y)) ∨ L.IsOpen P d x (P.first y + 1)) := by
  have red := (P.rules _ _).enters (.inl (.inl computes))
  refine ⟨⟨same, later, .inr red⟩, ?_⟩
  cases stop : L.stop y
  · obtain ⟨w, edge, next⟩ := valid.after d y (same ▸ isSome_of_crossing crossing d) stop
    exact .inr ⟨y, w, same, later, computes.not_given,
      ⟨Nat.lt_succ_self _, fun r _ _ => (by omega : P.first y + 1 = r) ▸ red⟩,
      edge, next.trans same, P.first_lt edge⟩
  · exact .inl ⟨true, stop, rfl⟩

theorem advance {d : Bool} (once : P.Once) (crossing : L.crossing x) (isOpen : L.IsOpen P d x t) :
    ∃ y, L.Beyond P d x y t ∧ ((∃ kind, L.Closes P y kind t) ∨ L.IsOpen P d x (t + 1)) := by
  obtain ⟨y, w, same, later, computed, stays, edge, next, pending⟩ := isOpen
  have := stays.1
  rcases Nat.eq_or_lt_of_le pending with rfl | pending
  · exact ⟨w, valid.arrive P crossing next (by omega) (P.computes_child edge)⟩
  refine ⟨y, ⟨same, later, .inl (stays.2 t stays.1 (Nat.le_refl t))⟩, ?_⟩
  by_cases red : P.red (t + 1) y
  · exact .inr ⟨y, w, same, later, computed, ⟨by omega, fun r after le =>
      (Nat.eq_or_lt_of_le le).elim (· ▸ red) fun _ => stays.2 r after (by omega)⟩, edge, next, pending⟩
  have sized := Nat.lt_of_lt_of_le valid.positive
    (valid.sized y (on_of_isSome (same ▸ isSome_of_crossing crossing d))).2
  exact .inl ⟨false,
    once.isSpilled edge sized (Play.not_stored_of_not_given computed) (by omega) pending red, stays, red⟩

theorem exists_closing (once : P.Once) (crossing : L.crossing x) :
    ∃ y kind t z d, L.Closes P y kind t ∧ L.Beyond P d x y t ∧ L.Beyond P (!d) x z t := by
  refine Classical.byContradiction fun never => ?_
  have next {t : Nat} (h : ∀ d, ∃ y, L.Beyond P d x y t ∧ ((∃ kind, L.Closes P y kind t) ∨ L.IsOpen P d x (t + 1)))
      (d : Bool) : L.IsOpen P d x (t + 1) :=
    have ⟨y, beyond, result⟩ := h d
    have ⟨z, other, _⟩ := h !d
    result.resolve_left fun ⟨kind, closes⟩ => never ⟨y, kind, t, z, d, closes, beyond, other⟩
  have always (k : Nat) : ∀ d, L.IsOpen P d x (P.first x + k + 1) := by
    induction k with
    | zero => exact next fun _ => ⟨x, valid.arrive P crossing rfl (Nat.le_refl _) (valid.computes P crossing)⟩
    | succ k ih => exact next fun d => valid.advance P once crossing (ih d)
  obtain ⟨_, _, _, _, _, _, edge, _, pending⟩ := always P.moves.length true
  have := (P.computes_child edge).lt_length
  omega

/-- **Stores**, if nothing is computed twice. -/
theorem crossings_le_stores (once : P.Once) : count (List.range G.n) (L.crossing ·) ≤
    L.room G * (((List.range G.n).filter L.stop).length + count (List.range G.n) fun v => L.on v ∧ P.IsSpilled v) := by
  classical
  let closers := ((List.range G.n).filter L.stop).map (·, true) ++
    ((List.range G.n).filter fun v => L.on v ∧ P.IsSpilled v).map (·, false)
  let Partner (y t x z : Nat) :=
    L.Meets x y z ∧ P.first x ≤ P.first y ∧ P.first x ≤ P.first z ∧ (P.red t z ∨ P.red (t + 1) z)
  refine Nat.le_trans (count_le_mul (most := L.room G) closers (fun e => L.Closes P e.1 e.2)
    (fun e t x => ∃ z, Partner e.1 t x z) ?_ (fun e t _ => ?_) fun x crossing => ?_)
    (by simp [closers, count_eq_length])
  · rintro ⟨y, _ | _⟩ t t' h h'
    · exact Nat.le_antisymm (Nat.le_of_not_lt fun lt => h'.2.2 (h.2.1.2 _ (Nat.lt_succ_of_lt h'.2.1.1) lt))
        (Nat.le_of_not_lt fun lt => h.2.2 (h'.2.1.2 _ (Nat.lt_succ_of_lt h.2.1.1) lt))
    · exact h.2.trans h'.2.symm
  · refine Nat.le_trans (count_le_of_partners (Partner e.1 t) List.nodup_range (fun x _ ⟨z, h⟩ =>
      ⟨z, List.mem_range.2 (valid.sized z h.1.symm.on).1, ⟨h.1.symm.on, h.2.2.2⟩, h⟩) ?_) (valid.count_le_room P t)
    generalize e.1 = y
    rintro x x' z ⟨meets, _, _, _⟩ ⟨meets', _, _, _⟩
    suffices x = x' ∨ P.first x = P.first x' from this.elim id fun same =>
      ((valid.computes P meets.1).unique (same ▸ valid.computes P meets'.1)).2
    rcases valid.meets_twice P meets meets' with same | ⟨a, b, ⟨rfl, rfl⟩ | ⟨rfl, rfl⟩, _ | _ | ⟨rfl, rfl⟩⟩ <;> omega
  obtain ⟨y, kind, t, z, d, closes, one, other⟩ := valid.exists_closing P once crossing
  have meets : L.Meets x y z := ⟨crossing, d, one.1, other.1⟩
  refine ⟨(y, kind), ?_, t, closes, z, meets, one.2.1, other.2⟩
  have below := (valid.sized y meets.on).1
  cases kind <;> simp [closers, below, closes.1, meets.on]

end Valid
end Lattice
end Verify.Pebbling

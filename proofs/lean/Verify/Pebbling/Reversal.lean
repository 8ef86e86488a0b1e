import Verify.Pebbling.Counting
import Verify.Pebbling.Play

/-!
# Griewank's binomial bound

A chain has *levels*, each computed from the one below, and they are read from the top down. If at most `p` levels are
held at each read, and each is computed fewer than `r` times, then there are fewer than `(p + r choose p)` levels.

Call a level *fresh* if, at some time before its read, neither it nor any below it is held. All levels up to the highest
fresh one are computed before that one is read, so they have one compute less for their own reads. Above it, the next
level or a lower one is held until it is read, so the rest have one slot less. That is Pascal's rule.

With 2 slots and at most one compute each, 5 levels can be read, and 6 cannot.
-/

namespace Verify.Pebbling

/-- `p + r` choose `p`. -/
def binomial : Nat → Nat → Nat
  | 0, _ | _, 0 => 1
  | p + 1, r + 1 => binomial (p + 1) r + binomial p (r + 1)

structure Reversal where
  (levels horizon : Nat)
  /-- Of a level and a time. -/
  (Held Computed : Nat → Nat → Prop)
  /-- The time at which a level is read. -/
  read : Nat → Nat
  enters : ∀ j < levels, ∀ t, Held j (t + 1) → Held j t ∨ Computed j t
  needs : ∀ j t, j + 1 < levels → Computed (j + 1) t → Held j t
  before : ∀ j t, Computed j t → t < horizon
  reads : ∀ j < levels, Held j (read j)
  downwards : ∀ i j, i ≤ j → j < levels → read j ≤ read i

namespace Reversal
variable (R : Reversal)

/-- If none of the levels from `low` to `j` is held, each of them is computed before `j` is held again. -/
theorem computed_of_empty {low j start stop : Nat} (below : j < R.levels) (le : start ≤ stop) (held : R.Held j stop)
    (empty : ∀ i, low ≤ i → i ≤ j → ¬ R.Held i start) (i : Nat) (above : low ≤ i) (under : i ≤ j) :
    ∃ t, start ≤ t ∧ t < stop ∧ R.Computed i t := by
  induction under generalizing stop with
  | refl => exact (since (R.enters i below) le held).resolve_left (empty i above (Nat.le_refl i))
  | @step j under ih =>
    have under : i ≤ j := under
    obtain ⟨s, after, before, computed⟩ :=
      (since (R.enters _ below) le held).resolve_left (empty _ (by omega) (Nat.le_refl _))
    obtain ⟨t, after, lt, h⟩ := ih (by omega) after (R.needs j s below computed) fun k h h' => empty k h (by omega)
    exact ⟨t, after, by omega, h⟩

/-- The levels from `low` to below `high` get by from `start` on, with `p` slots and fewer than `r` computes each. -/
def GetsBy (p r low high start : Nat) : Prop :=
  ∀ j, low ≤ j → j < high → j < R.levels ∧ start ≤ R.read j ∧
    count (List.range R.horizon) (fun t => start ≤ t ∧ R.Computed j t) < r ∧
    count (List.range R.levels) (fun i => low ≤ i ∧ i < high ∧ R.Held i (R.read j)) ≤ p

theorem lt_binomial {p r low high start : Nat} (h : R.GetsBy p r low high start) : high - low < binomial p r := by
  fun_induction binomial p r generalizing low high start with
  | case1 =>
    refine Nat.lt_of_not_le fun _ => ?_
    obtain ⟨below, _, _, slots⟩ := h low (Nat.le_refl _) (by omega)
    exact Nat.not_le_of_lt (count_pos low (List.mem_range.2 below) ⟨Nat.le_refl _, by omega, R.reads low below⟩) slots
  | case2 => exact Nat.lt_of_not_le fun _ => Nat.not_lt_zero _ (h low (Nat.le_refl _) (by omega)).2.2.1
  | case3 p r lower upper =>
    let Fresh (j : Nat) := ∃ t, start ≤ t ∧ t ≤ R.read j ∧ ∀ i, low ≤ i → i ≤ j → ¬ R.Held i t
    obtain ⟨m, ⟨above, stale⟩, least⟩ := exists_least (Q := fun m => low ≤ m ∧ ∀ j, m ≤ j → j < high → ¬ Fresh j)
      (t := max low high) ⟨Nat.le_max_left .., fun _ _ _ => by omega⟩
    have lower := @lower low m (R.read (m - 1)) fun j from_low under => by
      have ⟨inside, t, after, before, empty⟩ : m - 1 < high ∧ Fresh (m - 1) := Classical.byContradiction fun no => by
        have := least (m - 1) ⟨by omega, fun k le lt fresh =>
          if same : k = m - 1 then no (same ▸ ⟨lt, fresh⟩) else stale k (by omega) lt fresh⟩
        omega
      have top := (h (m - 1) (by omega) inside).1
      obtain ⟨below, _, computes, slots⟩ := h j from_low (by omega)
      obtain ⟨s, _, _, computed⟩ := R.computed_of_empty top before (R.reads _ top) empty j from_low (by omega)
      refine ⟨below, R.downwards _ _ (by omega) top, Nat.lt_of_lt_of_le ?_ (Nat.le_of_lt_succ computes),
        Nat.le_trans (count_mono fun i _ h => ⟨h.1, by omega, h.2.2⟩) slots⟩
      exact count_lt (fun _ h => ⟨by omega, h.2⟩) s (List.mem_range.2 (R.before _ _ computed))
        ⟨⟨by omega, computed⟩, by omega⟩
    have upper := @upper (m + 1) high start fun j over under => by
      obtain ⟨below, after, computes, slots⟩ := h j (by omega) under
      have ⟨i, from_low, le, held⟩ : ∃ i, low ≤ i ∧ i ≤ m ∧ R.Held i (R.read j) := Classical.byContradiction fun no =>
        stale m (Nat.le_refl m) (by omega)
          ⟨_, after, R.downwards m j (by omega) below, fun i h h' held => no ⟨i, h, h', held⟩⟩
      refine ⟨below, after, computes, Nat.le_of_lt_succ (Nat.lt_of_lt_of_le ?_ slots)⟩
      exact count_lt (fun _ h => ⟨by omega, h.2⟩) i (List.mem_range.2 (by omega)) ⟨⟨from_low, by omega, held⟩, by omega⟩
    omega

end Reversal
end Verify.Pebbling

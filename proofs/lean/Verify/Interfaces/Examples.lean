import Verify.Interfaces.Placement
import Verify.Theorems

/-!
# The definitions give the known values

A slip in a definition could make a theorem true for no good reason. So here are small interfaces of "How Far Must a
Test Explore?" (arXiv 2611.11899), each with its violation rate and both bounds on its distance. The kernel does the
arithmetic, and nothing here uses the checker. The file ends with false variants of the theorems, which the ledger
runs as their twins.
-/

namespace Verify.Interfaces.Examples
open Interface

/-! ## Tools -/

def IsDistance (I : Interface) (μ : Nat → Rat) (added : Bool) (d : Rat) : Prop :=
  I.DistanceAtMost μ added d ∧ I.DistanceAtLeast μ added d

/-- An interface of bits, from a column for each getter and two for each variable's setters. -/
def ofColumns (n : Nat) (getters : List (List Nat)) (setters : List (List (List Nat))) : Interface :=
  ⟨n, getters.length, fun _ => 2, fun i x => getters[i]![x]!, fun i a x => setters[i]![a]![x]!⟩

def weights (masses : List Rat) (x : Nat) : Rat := masses.getD x 0

/-- Each state at the label that it reads. -/
def asRead (I : Interface) (cube : Nat → Nat) : Placement := ⟨cube, fun x i => I.get i x⟩

variable {I : Interface} {p : Placement} {μ : Nat → Rat}

local instance : Decidable I.WellFormed := by unfold WellFormed; infer_instance

local instance : Decidable (I.IsDistribution μ) := by unfold IsDistribution; infer_instance

local instance (label : Nat → Nat) : Decidable (I.IsLabel label) := by unfold IsLabel; infer_instance

local instance (ν : Nat → Rat) (runs : Runs) : Decidable (I.IsSampleMeasure ν runs μ) := by
  unfold IsSampleMeasure; cases runs <;> infer_instance

local instance : Decidable (p.Valid I) :=
  decidable_of_iff (_ ∧ _) ⟨fun ⟨labels, unique⟩ => ⟨labels, unique⟩, fun h => ⟨h.labels, h.unique⟩⟩

set_option synthInstance.maxSize 1000 in
local instance lawsAt (x : Nat) : Decidable (I.LawsAt x) := decidable_of_iff (_ ∧ _ ∧ _ ∧ _ ∧ _)
  ⟨fun ⟨a, b, c, d, e⟩ => ⟨a, b, c, d, e⟩, fun ⟨a, b, c, d, e⟩ => ⟨a, b, c, d, e⟩⟩

theorem violationRate_eq {γ : Rat} (h : I.mass μ (¬ I.LawsAt ·) = γ) : I.violationRate μ = γ := by
  rw [← h, violationRate]; congr

/-- An upper bound from a placement in so many cubes. -/
theorem atMost (p : Placement) (cubes : Nat) {added : Bool} {d : Rat} (h : I.WellFormed ∧ p.Valid I ∧ p.cost I μ ≤ d ∧
    (added = false → (∀ x < I.n, p.cube x < cubes) ∧ cubes * I.cubeSize = I.n)) : I.DistanceAtMost μ added d :=
  have ⟨wf, valid, bound, full⟩ := h
  valid.distanceAtMost wf (fun same => valid.full_of_count (full same).1 (full same).2) bound

/-- A placement that changes a setter at some states costs at least their mass. -/
theorem le_cost {i a : Nat} {d : Rat} (states : List Nat) (changed : ∀ x ∈ states, ¬ p.KeepsWrite I i a x)
    (h : I.IsDistribution μ ∧ i < I.m ∧ a < I.k i ∧ d ≤ I.mass μ (· ∈ states)) : d ≤ p.cost I μ :=
  have ⟨distribution, hi, ha, heavy⟩ := h
  Rat.le_trans heavy <| Rat.le_trans (mass_mono distribution.1 fun x _ => changed x) <|
    (Placement.cost_le_iff.1 Rat.le_refl).2.2 i hi a ha

/-- Of two bits, the positions of `x` and `y` differ in bit `i` alone. -/
def Flips (p : Placement) (i x y : Nat) : Prop :=
  p.cube x = p.cube y ∧ p.label x i + p.label y i = 1 ∧ p.label x (1 - i) = p.label y (1 - i)

theorem Flips.symm {i x y : Nat} (h : Flips p i x y) : Flips p i y x := by unfold Flips at *; omega

/-- A write that is kept, and leads elsewhere, flips its bit. -/
theorem flips (valid : p.Valid I) {i a x : Nat} (kept : p.KeepsWrite I i a x)
    (h : I.m = 2 ∧ i < 2 ∧ I.k i = 2 ∧ x < I.n ∧ I.set i a x < I.n ∧ I.set i a x ≠ x) : Flips p i x (I.set i a x) := by
  have ⟨hm, hi, hk, hx, hy, moves⟩ := h
  have other := (kept.2 (1 - i) (by omega)).trans (if_neg (by omega))
  have differs : p.label (I.set i a x) i ≠ p.label x i := fun same =>
    moves <| valid.unique _ hy x hx kept.1 fun j hj => by
      obtain rfl | rfl : j = i ∨ j = 1 - i := by omega
      all_goals assumption
  have := valid.labels x hx i (by omega)
  have := valid.labels _ hy i (by omega)
  exact ⟨kept.1.symm, by omega, other.symm⟩

/-- Four flips in turn go round a square. -/
theorem square (valid : p.Valid I) (hm : I.m = 2) {i v w x y z : Nat} (hi : i < 2) (hv : v < I.n) (hz : z < I.n)
    (h : Flips p i v w ∧ Flips p (1 - i) w x ∧ Flips p i x y ∧ Flips p (1 - i) y z) : v = z := by
  simp only [Flips, Nat.sub_sub_self (Nat.le_of_lt_succ hi)] at h
  refine valid.unique v hv z hz (by omega) fun j hj => ?_
  obtain rfl | rfl : j = i ∨ j = 1 - i := by omega
  all_goals omega

/-! ## A record: two cubes, with variables of 2 and 3 values -/

def record : Interface where
  n := 12
  m := 2
  k i := i + 2
  get i x := if i = 0 then x % 2 else x / 2 % 3
  set i a x := if i = 0 then x / 2 * 2 + a else x / 6 * 6 + 2 * a + x % 2

theorem record_lawful : record.Lawful := by unfold Lawful; decide +kernel

theorem record_isRecord : record.IsRecord := (Theorems.lawful_iff_record _ (by decide +kernel)).1 record_lawful

theorem record_distance : IsDistance record (fun _ => 1 / 12) false 0 :=
  ⟨atMost (asRead record (· / 6)) 2 (by decide +kernel), fun _ _ => disagreement_nonneg⟩

/-! ## Proposition 43: writing 1 a second time resets the bit -/

def reset : Interface := ofColumns 2 [[0, 1]] [[[0, 0], [1, 0]]]

theorem reset_not_record : ¬ reset.IsRecord := fun ⟨_, h⟩ => absurd (h.lawful 0 (by decide)) (by decide +kernel)

/-- No record keeps both writes of 1, so the distance is the mass of the lighter state. -/
theorem reset_distance (added : Bool) (d : Rat)
    (h : reset.IsDistribution μ ∧ (asRead reset fun _ => 0).cost reset μ ≤ d ∧
      d ≤ reset.mass μ (· ∈ [0]) ∧ d ≤ reset.mass μ (· ∈ [1])) : IsDistance reset μ added d := by
  have ⟨distribution, bound, first, second⟩ := h
  refine ⟨atMost _ 1 ⟨by decide, by decide, bound, fun _ => by decide⟩,
    (distanceAtLeast_iff (by decide)).2 fun p valid _ => Classical.byContradiction fun cheap => ?_⟩
  have kept x heavy : p.KeepsWrite reset 0 1 x := Classical.byContradiction fun changed =>
    cheap (le_cost [x] (List.forall_mem_singleton.2 changed) ⟨distribution, by decide, by decide, heavy⟩)
  refine absurd (valid.unique 1 (by decide) 0 (by decide) (kept 0 first).1 fun i hi => ?_) (by decide)
  obtain rfl := Nat.lt_one_iff.1 hi
  exact ((kept 0 first).2 0 hi).trans ((kept 1 second).2 0 hi).symm

theorem reset_at_start : reset.violationRate (weights [1, 0]) = 1 ∧ IsDistance reset (weights [1, 0]) false 0 :=
  ⟨violationRate_eq (by decide +kernel), reset_distance _ _ (by decide +kernel)⟩

theorem reset_after_one_write (added : Bool) : let μ := weights [1 / 2, 1 / 2]
    reset.IsSampleMeasure (weights [1, 0]) (.length 1) μ ∧ IsDistance reset μ added (1 / 2) :=
  ⟨by decide +kernel, reset_distance _ _ (by decide +kernel)⟩

theorem reset_at_mean_one (added : Bool) : let μ := weights [4 / 5, 1 / 5]
    reset.IsSampleMeasure (weights [1, 0]) (.mean 1) μ ∧ IsDistance reset μ added (1 / 5) :=
  ⟨by decide +kernel, reset_distance _ _ (by decide +kernel)⟩

/-! ## Figure 3: the split corner, with the states x, w, y, v′ and v, sampled at x and w -/

def corner : Interface := ofColumns 5 [[0, 1, 1, 0, 0], [0, 1, 0, 1, 1]]
  [[[0, 4, 0, 3, 4], [2, 1, 2, 1, 1]], [[0, 2, 2, 0, 0], [3, 1, 1, 3, 4]]]

def halves : Nat → Rat := weights [1 / 2, 1 / 2]

theorem corner_rate : corner.violationRate halves = 0 := violationRate_eq (by decide +kernel)

theorem corner_rate_uniform : corner.violationRate (fun _ => 1 / 5) = 3 / 5 := violationRate_eq (by decide +kernel)

/-- The way from v′ over x, y and w to v goes round a square. -/
theorem corner_distance : IsDistance corner halves true (1 / 2) := by
  refine ⟨atMost (asRead corner (· / 4)) 2 (by decide +kernel),
    (distanceAtLeast_iff (by decide)).2 fun p valid _ => Classical.byContradiction fun cheap => ?_⟩
  have kept i a x h : p.KeepsWrite corner i a x := Classical.byContradiction fun changed =>
    cheap (le_cost [x] (List.forall_mem_singleton.2 changed) h)
  exact absurd (square valid rfl (i := 1) (by decide) (by decide) (by decide)
    ⟨(flips valid (kept 1 1 0 (by decide +kernel)) (by decide)).symm,
      flips valid (kept 0 1 0 (by decide +kernel)) (by decide),
      (flips valid (kept 1 0 1 (by decide +kernel)) (by decide)).symm,
      flips valid (kept 0 0 1 (by decide +kernel)) (by decide)⟩) (by decide)

/-- Five states fill no cubes, so D does not exist. -/
theorem corner_no_candidate (J : Interface) : ¬ corner.IsCandidate false J :=
  fun h => absurd (h.cubeSize_dvd (by decide)) (by decide)

/-! ## Figure 2: the twist, a ring of eight states that goes round the square twice -/

def twist : Interface := ofColumns 8 [[0, 1, 1, 0, 0, 1, 1, 0], [0, 0, 1, 1, 0, 0, 1, 1]]
  [[[0, 0, 3, 3, 4, 4, 7, 7], [1, 1, 2, 2, 5, 5, 6, 6]], [[0, 1, 1, 4, 4, 5, 5, 0], [7, 2, 2, 3, 3, 6, 6, 7]]]

def eighths (_ : Nat) : Rat := 1 / 8

theorem twist_rate : twist.violationRate eighths = 1 := violationRate_eq (by decide +kernel)

/-- Of the two ends of link `s` of the ring, the one at which a write of 1 follows it. -/
def tail (s : Nat) : Nat := if s % 4 < 2 then s % 8 else (s + 1) % 8

theorem twist_link (valid : p.Valid twist) {s : Nat} (kept : p.KeepsWrite twist (s % 2) 1 (tail s)) :
    Flips p (s % 2) (s % 8) ((s + 1) % 8) := by
  have ring : ∀ r < 8, twist.set (r % 2) 1 (tail r) = if r % 4 < 2 then (r + 1) % 8 else r := by decide
  have head : twist.set (s % 2) 1 (tail s) = if s % 4 < 2 then (s + 1) % 8 else s % 8 := by
    simpa [tail] using ring (s % 8) (by omega)
  have := flips valid kept ⟨rfl, by omega, rfl, by rw [head, tail, show twist.n = 8 from rfl]; split <;> omega⟩
  rw [head, tail] at this
  split at this; exact this; exact this.symm

/-- One of any four links in a row is changed, so two are that belong to the same bit. -/
theorem twist_distance (added : Bool) : IsDistance twist eighths added (1 / 4) := by
  refine ⟨atMost (asRead twist (· / 4)) 2 (by cases added <;> decide +kernel),
    (distanceAtLeast_iff (by decide)).2 fun p valid _ => ?_⟩
  have next s : ∃ t, s ≤ t ∧ t < s + 4 ∧ ¬ p.KeepsWrite twist (t % 2) 1 (tail t) := by
    refine Classical.byContradiction fun none => ?_
    have link t (after : s ≤ t) (near : t < s + 4) i (bit : t % 2 = i) : Flips p i (t % 8) ((t + 1) % 8) :=
      bit ▸ twist_link valid (Classical.byContradiction fun changed => none ⟨t, after, near, changed⟩)
    have := square valid rfl (i := s % 2) (by omega) (Nat.mod_lt _ (by decide)) (Nat.mod_lt _ (by decide))
      ⟨link s (by omega) (by omega) _ rfl, link (s + 1) (by omega) (by omega) _ (by omega),
        link (s + 2) (by omega) (by omega) _ (by omega), link (s + 3) (by omega) (by omega) _ (by omega)⟩
    exact absurd this (show s % 8 ≠ (s + 3 + 1) % 8 by omega)
  have pair s t (one : ¬ p.KeepsWrite twist (s % 2) 1 (tail s)) (other : ¬ p.KeepsWrite twist (t % 2) 1 (tail t))
      (h : s % 2 = t % 2 ∧ s % 8 ≠ t % 8) : 1 / 4 ≤ p.cost twist eighths := by
    have two : ∀ s < 8, ∀ t < 8, s % 2 = t % 2 → s ≠ t → 1 / 4 ≤ twist.mass eighths (· ∈ [tail s, tail t]) := by
      decide +kernel
    have around s : tail (s % 8) = tail s := by simp [tail]
    exact le_cost [tail (s % 8), tail (t % 8)]
      (List.forall_mem_cons.2 ⟨around s ▸ one, List.forall_mem_singleton.2 (around t ▸ h.1 ▸ other)⟩)
      ⟨by decide +kernel, Nat.mod_lt s (by decide), Nat.one_lt_two, two _ (by omega) _ (by omega) (by omega) h.2⟩
  have ⟨r, _, _, first⟩ := next 0
  have ⟨s, _, _, second⟩ := next (r + 1)
  have ⟨t, _, _, third⟩ := next (s + 1)
  by_cases early : r % 2 = s % 2
  · exact pair r s first second (by omega)
  by_cases late : s % 2 = t % 2
  · exact pair s t second third (by omega)
  · exact pair r t first third (by omega)

/-! ## The audit's chances -/

theorem corner_chance : corner.rejectionChance halves true = 1 / 2 := by decide +kernel

theorem twist_chance : twist.rejectionChance eighths true = 1 / 2 ∧ twist.rejectionChance eighths false = 5 / 8 := by
  decide +kernel

/-! ## False variants of the theorems -/

/-- Proposition 9 needs writes that lead to states. One state of a cube obeys the laws. -/
theorem laws_need_closure : ¬ ∀ I : Interface, I.Lawful ↔ I.IsRecord := fun h =>
  have ⟨_, record⟩ := (h { record with n := 1 }).1 (by unfold Lawful; decide +kernel)
  absurd (record.writes 0 (by decide) 0 (by decide) 1 (by decide)).1 (by decide)

/-- The split corner attains the bound of Theorem 4(a), so no smaller share of the chance will do. -/
theorem audit_is_tight : ¬ ∀ I : Interface, I.WellFormed → ∀ μ added, (added = false → I.labels.length ∣ I.n) →
    I.IsDistribution μ → I.DistanceAtMost μ added (999 / 1000 * I.rejectionChance μ added) := fun h =>
  absurd (corner_chance ▸ corner_distance.2.le (h corner (by decide) halves true nofun (by decide +kernel)))
    (by decide +kernel)

end Verify.Interfaces.Examples

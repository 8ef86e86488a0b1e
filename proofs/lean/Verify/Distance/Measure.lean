import Verify.Distance.Lists
import Verify.Interfaces.Masses
import Verify.Reading.Json

/-!
# The sample measure

Masses are held as whole weights over one scale. For runs of a fixed length they are moved write by write. For
geometric runs the proof lists them, and they are put into their equation. That has no second solution: the excess of
one solution over another would be at most `ℓ / (1 + ℓ)` times itself, since a write moves mass and makes none.

For example, let both writes of a bit lead to state 1, and let runs of mean 1 start at state 0. Half of them make no
write, so the weights are 1 and 1 over the scale 2.
-/

namespace Verify.Interface
variable {I : Interface} {ν μ μ' : Nat → Rat}

theorem WellFormed.setters_pos (wf : I.WellFormed) : 0 < I.setters.length :=
  List.length_pos_of_mem (mem_setters.2 ⟨wf.1, wf.2.1 0 wf.1⟩)

theorem step_eq {y : Nat} :
    I.step μ y = (I.setters.length : Rat)⁻¹ * (I.setters.map fun s => I.mass μ (I.set s.1 s.2 · = y)).sum :=
  Rat.mul_comm ..

/-- A write loses no mass. -/
theorem WellFormed.sum_step (wf : I.WellFormed) (μ : Nat → Rat) : sumTo I.n (I.step μ) = sumTo I.n μ := by
  have each : ∀ s ∈ I.setters, ((List.range I.n).map fun y => I.mass μ (I.set s.1 s.2 · = y)).sum = sumTo I.n μ := by
    intro (i, a) setter
    have ⟨hi, ha⟩ := mem_setters.1 setter
    refine (Sums.swap ..).trans (Sums.congr fun x hx => ?_)
    rw [Sums.single List.nodup_range, if_pos (List.mem_range.2 (wf.2.2 x (List.mem_range.1 hx) i hi a ha))]
  rw [sumTo, Sums.congr fun _ _ => step_eq, Sums.mul_left, Sums.swap, Sums.congr each, Sums.const, ← Rat.mul_assoc,
    Rat.inv_mul_cancel _ (Rat.ne_of_gt (Rat.natCast_pos.2 wf.setters_pos)), Rat.one_mul]

theorem WellFormed.geometric_total (wf : I.WellFormed) {ℓ : Rat} (h : I.IsSampleMeasure ν (.mean ℓ) μ) :
    sumTo I.n μ = sumTo I.n ν := by
  have sums := Sums.congr fun x hx => h.2 x (List.mem_range.1 hx)
  have := wf.sum_step μ
  rw [Sums.add, Sums.mul_left, Sums.mul_left] at sums
  simp only [sumTo] at *; grind

theorem WellFormed.geometric_le (wf : I.WellFormed) {ℓ : Rat} (h : I.IsSampleMeasure ν (.mean ℓ) μ)
    (h' : I.IsSampleMeasure ν (.mean ℓ) μ') {x : Nat} (hx : x < I.n) : μ x ≤ μ' x := by
  obtain ⟨excess, defined⟩ : ∃ excess : Nat → Rat, ∀ x, excess x = max (μ x - μ' x) 0 := ⟨_, fun _ => rfl⟩
  have nonneg x : 0 ≤ excess x := by grind
  have share := Rat.le_of_lt (Rat.inv_pos.2 (Rat.natCast_pos.2 wf.setters_pos))
  have shrinks y (hy : y ∈ List.range I.n) : (1 + ℓ) * excess y ≤ ℓ * I.step excess y := by
    have : 0 ≤ ℓ * I.step excess y := Rat.mul_nonneg h.1 <|
      step_eq ▸ Rat.mul_nonneg share (Sums.nonneg fun _ _ => mass_nonneg fun x _ => nonneg x)
    have : ℓ * I.step μ y ≤ ℓ * I.step μ' y + ℓ * I.step excess y := by
      simp only [step_eq, ← Rat.mul_add, mass, sumTo, ← Sums.add]
      refine Rat.mul_le_mul_of_nonneg_left (Rat.mul_le_mul_of_nonneg_left ?_ share) h.1
      exact Sums.mono fun _ _ => Sums.mono fun x _ => by have := defined x; clear defined; split <;> grind
    have := h.2 y (List.mem_range.1 hy); have := h'.2 y (List.mem_range.1 hy)
    rw [defined y, Rat.max_def]; clear defined; split <;> grind
  have total := Sums.mono shrinks
  have kept := wf.sum_step excess
  have term := Sums.mono (items := List.range I.n) (f := fun y => if x = y then excess x else 0) (g := excess)
    fun y _ => by split; subst y; exact Rat.le_refl; exact nonneg y
  rw [Sums.single List.nodup_range, if_pos (List.mem_range.2 hx), defined] at term
  simp only [sumTo] at kept
  rw [Sums.mul_left, Sums.mul_left, kept] at total
  clear defined shrinks; grind

/-- Runs have at most one sample measure. -/
theorem WellFormed.sampleMeasure_unique (wf : I.WellFormed) {runs : Runs} (h : I.IsSampleMeasure ν runs μ)
    (h' : I.IsSampleMeasure ν runs μ') {x : Nat} (hx : x < I.n) : μ x = μ' x :=
  match runs with
  | .length _ => (h x hx).trans (h' x hx).symm
  | .mean _ => Rat.le_antisymm (wf.geometric_le h h' hx) (wf.geometric_le h' h hx)

end Verify.Interface

namespace Verify.Distance
open Lean (Json)
open Reading

theorem cast_sumOver {α : Type} {items : List α} {f : α → Nat} :
    (sumOver items f : Nat) = (items.map fun a => (f a : Rat)).sum := by
  induction items <;> simp [*, Rat.natCast_add]

structure Weights where
  each : Array Nat
  scale : Nat

namespace Weights
variable (w : Weights) (I : Interface)

def of (x : Nat) : Nat := w.each.getD x 0

def Represent (μ : Nat → Rat) : Prop := 0 < w.scale ∧ ∀ x < I.n, w.scale * μ x = w.of x

/-- The weight of some states. Those that weigh nothing are not asked. -/
@[inline] def weigh (p : Nat → Bool) : Nat := sumOver (List.range I.n) fun x => if w.of x ≠ 0 ∧ p x then w.of x else 0

/-- Where each write leads from each state. -/
def moves : List (Nat × Nat) := I.setters.flatMap fun s => (List.range I.n).map fun x => (x, I.set s.1 s.2 x)

def step (moves : List (Nat × Nat)) : Weights := ⟨scatter I.n moves (·.2) (w.of ·.1), w.scale * I.setters.length⟩

variable {w I} {μ : Nat → Rat}

theorem Represent.mass (h : w.Represent I μ) {P : Nat → Prop} {_ : DecidablePred P} {p : Nat → Bool}
    (same : ∀ x < I.n, P x ↔ p x) : w.scale * I.mass μ P = w.weigh I p := by
  rw [weigh, cast_sumOver, Interface.mass, sumTo, ← Sums.mul_left]
  refine Sums.congr fun x hx => ?_
  have hx := List.mem_range.1 hx
  by_cases holds : p x <;> by_cases zero : w.of x = 0 <;> simp [same x hx, holds, zero, h.2 x hx]

theorem Represent.step (h : w.Represent I μ) (wf : I.WellFormed) : (w.step I (moves I)).Represent I (I.step μ) := by
  refine ⟨Nat.mul_pos h.1 wf.setters_pos, fun y hy => ?_⟩
  have := Rat.mul_inv_cancel _ (Rat.ne_of_gt (Rat.natCast_pos.2 wf.setters_pos))
  rw [of, Weights.step, getD_scatter hy, Interface.step_eq, Rat.natCast_mul, Rat.mul_assoc,
    ← Rat.mul_assoc (I.setters.length : Rat), this, Rat.one_mul, moves, sumOver_flatMap, cast_sumOver, ← Sums.mul_left]
  refine Sums.congr fun s _ => (h.mass (p := (I.set s.1 s.2 · = y)) (by simp)).trans (congrArg _ ?_)
  rw [sumOver_map]
  exact sumOver_congr fun x _ => by by_cases zero : w.of x = 0 <;> simp [zero]

end Weights

variable (I : Interface) (ν : Nat → Rat)

def checkStart : Outcome { w : Weights // w.Represent I ν ∧ I.IsDistribution ν } := do
  let scale : Nat := (List.range I.n).foldl (fun scale x => Nat.lcm scale (ν x).den) 1
  let w : Weights := ⟨tabulate I.n fun x => (scale * ν x).num.toNat, scale⟩
  let ⟨whole⟩ ← require (0 < w.scale ∧ ∀ x < I.n, w.scale * ν x = w.of x) "a start mass is negative"
  let ⟨sum⟩ ← require (sumOver (List.range I.n) w.of = w.scale) "the start masses do not sum to 1"
  return ⟨w, whole, by
    have positive := Rat.natCast_pos.2 whole.1
    refine ⟨fun x hx => Rat.le_of_mul_le_mul_left ?_ positive, ?_⟩
    · rw [whole.2 x hx, Rat.mul_zero]; exact Rat.natCast_nonneg
    · have : w.scale * sumTo I.n ν = w.scale := by
        rw [sumTo, ← Sums.mul_left, Sums.congr fun x hx => whole.2 x (List.mem_range.1 hx), ← cast_sumOver, sum]
      have := Rat.ne_of_gt positive
      clear whole sum; grind⟩

/-- A whole number as text. Its digits are taken 18 at a time, since there may be thousands. -/
def longNumber (json : Json) : Outcome Nat := do
  let digits := (← text json).toUTF8
  let mut (high, low, shift) := (0, 0, 1)
  for digit in digits do
    if digit < 48 ∨ 57 < digit then reject "a weight is no whole number"
    (low, shift) := (10 * low + (digit.toNat - 48), 10 * shift)
    if shift = 10 ^ 18 then (high, low, shift) := (high * shift + low, 0, 1)
  return high * shift + low

abbrev Sampled (runs : Interface.Runs) := { w : Weights // ∃ μ, I.IsSampleMeasure ν runs μ ∧ w.Represent I μ }

def sample (wf : I.WellFormed) (start : Weights) (starts : start.Represent I ν) (proof : Json) :
    (runs : Interface.Runs) → Outcome (Sampled I ν runs)
  | .length k =>
    let moves := Weights.moves I
    pure ⟨k.repeat (·.step I moves) start, k.repeat I.step ν, fun _ _ => rfl, by
      induction k with
      | zero => exact starts
      | succ k ih => exact ih.step wf⟩
  | .mean ℓ => do
    let each ← if ℓ = 0 then pure start.each else field proof "measure" (array longNumber)
    let w : Weights := ⟨each, each.sum⟩
    let moved := w.step I (Weights.moves I)
    let writes := I.setters.length
    let ⟨nonneg, positive, balanced⟩ ← require (0 ≤ ℓ ∧ 0 < w.scale ∧ ∀ x < I.n,
        (1 + ℓ) * (w.of x * writes * start.scale : Nat) =
          (start.of x * w.scale * writes : Nat) + ℓ * (moved.of x * start.scale : Nat))
      "the measure is not that of the runs"
    return ⟨w, fun x => w.of x / w.scale, by
      have nonzero {k : Nat} (h : 0 < k) : (k : Rat) ≠ 0 := Rat.ne_of_gt (Rat.natCast_pos.2 h)
      have represent : w.Represent I fun x => w.of x / w.scale :=
        ⟨positive, fun x _ => by rw [Rat.mul_comm, Rat.div_mul_cancel (nonzero positive)]⟩
      generalize (fun x => (w.of x / w.scale : Rat)) = μ at represent ⊢
      refine ⟨⟨nonneg, fun x hx => ?_⟩, represent⟩
      have after : (w.scale * writes : Nat) * I.step μ x = moved.of x := (represent.step wf).2 x hx
      have balanced := balanced x hx
      have all := nonzero (Nat.mul_pos (Nat.mul_pos positive (wf.setters_pos : 0 < writes)) starts.1)
      simp only [Rat.natCast_mul] at balanced after all
      rw [← after, ← represent.2 x hx, ← starts.2 x hx] at balanced
      generalize (w.scale : Rat) = s, (writes : Rat) = t, (start.scale : Rat) = u at balanced all
      clear after represent nonzero; grind⟩

/-- The sample measure, as weights with no common factor. -/
def checkMeasure (wf : I.WellFormed) (runs : Interface.Runs) (proof : Json) :
    Outcome { w : Weights // I.IsDistribution ν ∧ (∃ μ, I.IsSampleMeasure ν runs μ) ∧
      ∀ μ, I.IsSampleMeasure ν runs μ → w.Represent I μ } := do
  let ⟨start, starts, distribution⟩ ← checkStart I ν
  let ⟨long, sampled⟩ ← sample I ν wf start starts proof runs
  let common := long.each.foldl Nat.gcd long.scale
  let w : Weights := ⟨long.each.map (· / common), long.scale / common⟩
  let ⟨scale, each⟩ ← require (common * w.scale = long.scale ∧ ∀ x < I.n, common * w.of x = long.of x)
    "a weight is lost"
  return ⟨w, distribution, sampled.imp fun _ => And.left, fun μ h => by
    have ⟨μ', h', positive, represent⟩ := sampled
    rw [← scale] at positive
    refine ⟨Nat.pos_of_mul_pos_left positive, fun x hx => ?_⟩
    have same := represent x hx
    have nonzero := Rat.ne_of_gt (Rat.natCast_pos.2 (Nat.pos_of_mul_pos_right positive))
    rw [← wf.sampleMeasure_unique h h' hx, ← scale, ← each x hx, Rat.natCast_mul, Rat.natCast_mul] at same
    generalize (common : Rat) = c, (w.scale : Rat) = s, (w.of x : Rat) = t at same nonzero ⊢
    clear represent each; grind⟩

end Verify.Distance

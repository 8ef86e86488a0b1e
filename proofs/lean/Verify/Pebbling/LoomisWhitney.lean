import Verify.Pebbling.Counting

/-!
# Loomis and Whitney's inequality

If N points in space have x, y and z shadows on the three planes of the axes, then N² ≤ xyz. A layer has at most z
points, and at most the product of its two other shadows, and Cauchy and Schwarz's inequality adds up the layers.

A box of 2 by 3 by 4 points meets it with equality: 24² = 6 · 8 · 12.
-/

namespace Verify.Pebbling

theorem exists_square_gap (a b : Nat) : ∃ d, a * a + b * b = 2 * (a * b) + d := by
  rcases Nat.le_total a b with le | le <;> obtain ⟨d, rfl⟩ := Nat.exists_eq_add_of_le le <;> exact ⟨d * d, by grind⟩

theorem four_mul_le (a b : Nat) : 4 * (a * b) ≤ (a + b) * (a + b) :=
  (exists_square_gap a b).elim fun d _ => Nat.le.intro (k := d) (by grind)

/-- The geometric mean of three numbers is at most the arithmetic one. -/
theorem mean_of_three (p q r : Nat) : 27 * (p * q * r) ≤ (p + q + r) ^ 3 := by
  obtain ⟨d, _⟩ := exists_square_gap (p + q) (2 * r)
  obtain ⟨e, _⟩ := exists_square_gap p q
  have : 4 * (27 * (p * q * r)) + (27 * e * r + d * (4 * (p + q) + r)) = 4 * (p + q + r) ^ 3 := by grind
  omega

theorem cauchy_schwarz {m n z x y x' y' : Nat} (h : m * m ≤ z * (x * y)) (h' : n * n ≤ z * (x' * y')) :
    (m + n) * (m + n) ≤ z * ((x + x') * (y + y')) := by
  have cross : 2 * (m * n) ≤ z * (x * y') + z * (x' * y) := Nat.mul_self_le_mul_self_iff.1 <|
    calc _ = 4 * (m * m * (n * n)) := by grind
      _ ≤ 4 * (z * (x * y) * (z * (x' * y'))) := Nat.mul_le_mul_left 4 (Nat.mul_le_mul h h')
      _ = 4 * (z * (x * y') * (z * (x' * y))) := by ac_rfl
      _ ≤ _ := four_mul_le ..
  simp only [Nat.add_mul, Nat.mul_add, Nat.mul_comm n m]
  omega

theorem count_below_succ {α : Type} (l : List α) (Q : α → Prop) (f : α → Nat) (k : Nat) :
    count l (fun a => Q a ∧ f a < k + 1) = count l (fun a => Q a ∧ f a < k) + count l fun a => Q a ∧ f a = k := by
  simp only [count, ← total_add]
  exact total_congr fun a _ => by grind

/-- The points are the `(i, j, k)` that meet `Q`. Their shadows are the `place`s of the names in `X`, `Y` and `Z`. -/
theorem loomis_whitney {points : List (Nat × Nat × Nat)} {names : List Nat} {Q : Nat × Nat × Nat → Prop}
    {X Y Z : Nat → Prop} (place : Nat → Nat × Nat) (distinct : points.Nodup)
    (shadows : ∀ i j k, Q (i, j, k) → (∃ r ∈ names, X r ∧ place r = (i, k)) ∧ (∃ r ∈ names, Y r ∧ place r = (k, j)) ∧
      ∃ r ∈ names, Z r ∧ place r = (i, j)) :
    count points Q * count points Q ≤ count names Z * (count names X * count names Y) := by
  classical
  have layers (k : Nat) : count points (fun p => Q p ∧ p.2.2 < k) * count points (fun p => Q p ∧ p.2.2 < k) ≤
      count names Z * (count names (fun r => X r ∧ (place r).2 < k) * count names fun r => Y r ∧ (place r).1 < k) := by
    induction k with
    | zero => simp [count]
    | succ k ih =>
      rw [count_below_succ, count_below_succ, count_below_succ]
      refine cauchy_schwarz ih (Nat.mul_le_mul ?_ ?_)
      · refine count_le_of_partners (fun p r => p = ((place r).1, (place r).2, k)) distinct ?_ (by simp +contextual)
        rintro ⟨i, j, k⟩ _ ⟨h, rfl⟩
        exact (shadows i j k h).2.2.imp fun r hr => by simp [hr]
      rw [Nat.mul_comm, count_eq_length (Q := fun r => X r ∧ (place r).2 = k)]
      refine count_le_mul _ (fun _ t => t = 0) (fun r _ p => Q p ∧ p.1 = (place r).1 ∧ p.2.2 = k) (by simp)
        (fun r _ _ => ?_) ?_
      · refine count_le_of_partners (fun p r' => p = ((place r).1, (place r').2, k)) distinct ?_ (by simp +contextual)
        rintro ⟨i, j, k⟩ _ ⟨h, rfl : i = _, rfl⟩
        exact (shadows _ j k h).2.1.imp fun r hr => by simp [hr]
      · rintro ⟨i, j, k⟩ ⟨h, rfl⟩
        exact (shadows i j k h).1.imp fun r hr => by simp [hr, h]
  have all : count points Q ≤ count points fun p => Q p ∧ p.2.2 < greatest points (·.2.2) + 1 :=
    count_mono fun p member h => ⟨h, Nat.lt_succ_of_le (le_greatest (f := (·.2.2)) member)⟩
  exact Nat.le_trans (Nat.mul_le_mul all all) (Nat.le_trans (layers _)
    (Nat.mul_le_mul_left _ (Nat.mul_le_mul (count_mono fun _ _ => And.left) (count_mono fun _ _ => And.left))))

/-- The most points whose shadows weigh `a`, `b` and `c` each, and `weight` in all. -/
def mostPoints (a b c weight : Nat) : Nat := Nat.sqrt (weight ^ 3 / (27 * (a * b * c)))

theorem le_mostPoints {a b c x y z n weight : Nat} (positive : 0 < a * b * c) (h : n * n ≤ z * (x * y))
    (light : a * x + b * y + c * z ≤ weight) : n ≤ mostPoints a b c weight := by
  refine Nat.le_of_lt_succ (Nat.mul_self_lt_mul_self_iff.1 (Nat.lt_of_le_of_lt ?_ (Nat.lt_succ_sqrt _)))
  rw [Nat.le_div_iff_mul_le (by omega)]
  calc _ ≤ z * (x * y) * (27 * (a * b * c)) := Nat.mul_le_mul_right _ h
    _ = 27 * (a * x * (b * y) * (c * z)) := by ac_rfl
    _ ≤ _ := Nat.le_trans (mean_of_three ..) (Nat.pow_le_pow_left light 3)

end Verify.Pebbling

import Std.Data.HashSet.Lemmas

/-!
# Sums of whole numbers, and lists without repeats

The counting that proofs of lower bounds share. For example, `scatter 2 [3, 4, 5] (· % 2) id` is `#[4, 8]`.
-/

namespace Verify.Distance
variable {α β : Type} {items others : List α} {f g : α → Nat}

@[inline] def sumOver (items : List α) (f : α → Nat) : Nat := items.foldl (fun sum a => sum + f a) 0

theorem sumOver_eq : sumOver items f = (items.map f).sum := by
  rw [sumOver, List.sum_eq_foldl_nat, List.foldl_map]

@[simp] theorem sumOver_nil : sumOver [] f = 0 := rfl

@[simp] theorem sumOver_cons {a : α} : sumOver (a :: items) f = f a + sumOver items f := by simp [sumOver_eq]

@[simp] theorem sumOver_append : sumOver (items ++ others) f = sumOver items f + sumOver others f := by
  simp [sumOver_eq]

@[simp] theorem sumOver_map {h : β → α} {items : List β} :
    sumOver (items.map h) f = sumOver items fun b => f (h b) := by
  simp [sumOver_eq, Function.comp_def]

@[simp] theorem sumOver_const {c : Nat} : sumOver items (fun _ => c) = items.length * c := by
  simp [sumOver_eq, List.map_const']

theorem sumOver_flatMap {h : β → List α} {items : List β} :
    sumOver (items.flatMap h) f = sumOver items fun b => sumOver (h b) f := by
  induction items <;> simp [*]

theorem sumOver_congr (h : ∀ a ∈ items, f a = g a) : sumOver items f = sumOver items g := by
  rw [sumOver_eq, sumOver_eq, List.map_congr_left h]

theorem sumOver_add : sumOver items (fun a => f a + g a) = sumOver items f + sumOver items g := by
  induction items <;> simp [*]; omega

theorem sumOver_mul {c : Nat} : sumOver items (fun a => c * f a) = c * sumOver items f := by
  induction items <;> simp [*, Nat.mul_add]

theorem sumOver_swap {others : List β} {f : α → β → Nat} :
    sumOver items (fun a => sumOver others (f a)) = sumOver others fun b => sumOver items (f · b) := by
  induction items <;> simp [*, sumOver_add]

theorem countP_eq_sumOver {p : α → Bool} : items.countP p = sumOver items fun a => if p a then 1 else 0 := by
  induction items <;> simp [*, List.countP_cons, Nat.add_comm]

/-- Only one term counts. -/
theorem sumOver_single {n k : Nat} {f : Nat → Nat} :
    sumOver (List.range n) (fun j => if k = j then f j else 0) = if k < n then f k else 0 := by
  induction n with
  | zero => rfl
  | succ n ih => simp only [List.range_succ, sumOver_append, ih, sumOver_cons, sumOver_nil]; grind

theorem sumOver_mono (h : ∀ a ∈ items, f a ≤ g a) : sumOver items f ≤ sumOver items g := by
  rw [sumOver_congr (f := g) fun a ha => (Nat.add_sub_cancel' (h a ha)).symm, sumOver_add]
  exact Nat.le_add_right ..

theorem sumOver_subset (once : items.Nodup) (within : items ⊆ others) : sumOver items f ≤ sumOver others f := by
  classical
  induction items generalizing others with
  | nil => exact Nat.zero_le _
  | cons a rest ih =>
    have ⟨fresh, once⟩ := List.nodup_cons.1 once
    have ⟨first, within⟩ := List.cons_subset.1 within
    have := ih (others := others.erase a) once fun b hb =>
      (List.mem_erase_of_ne fun (same : b = a) => fresh (same ▸ hb)).2 (within hb)
    rw [sumOver_eq (items := others), ((List.perm_cons_erase first).map f).sum_nat, ← sumOver_eq]
    simpa using this

/-- Where each term is bounded, what one falls short of its bound is missing from the sum. -/
theorem sumOver_gap (h : ∀ a ∈ items, f a ≤ g a) {a : α} (ha : a ∈ items) :
    sumOver items f + (g a - f a) ≤ sumOver items g := by
  rw [sumOver_congr (f := g) fun a ha => (Nat.add_sub_cancel' (h a ha)).symm, sumOver_add]
  simpa using sumOver_subset (items := [a]) (f := fun a => g a - f a) (by simp) (by simpa using ha)

/-- For each key below `n`, the total amount of the items that have it. -/
@[inline] def scatter (n : Nat) (items : List α) (key amount : α → Nat) : Array Nat :=
  items.foldl (fun totals a => totals.modify (key a) (· + amount a)) (Array.replicate n 0)

theorem getD_scatter {n k : Nat} {key amount : α → Nat} (below : k < n) :
    (scatter n items key amount).getD k 0 = sumOver items fun a => if key a = k then amount a else 0 := by
  suffices ∀ totals : Array Nat, k < totals.size →
      (items.foldl (fun totals a => totals.modify (key a) (· + amount a)) totals).getD k 0 =
        totals.getD k 0 + sumOver items fun a => if key a = k then amount a else 0 by
    rw [scatter, this _ (by simpa)]; simp [below]
  induction items with
  | nil => simp
  | cons a rest ih =>
    intro totals below
    rw [List.foldl_cons, ih _ (by simpa)]
    by_cases same : key a = k <;> simp [below, Array.getElem_modify, same, Nat.add_assoc]

/-- The first `n` values of a function. -/
@[inline] def tabulate (n : Nat) (f : Nat → α) : Array α := (Array.range n).map f

theorem getD_tabulate {n k : Nat} {f : Nat → α} {a : α} (below : k < n) : (tabulate n f).getD k a = f k := by
  simp [tabulate, below]

section
variable [BEq α] [Hashable α]

/-- The items without their repeats, in order. -/
@[specialize] def distinct (items : List α) : List α := go items ∅ []
where
  @[specialize] go : List α → Std.HashSet α → List α → List α
    | [], _, found => found.reverse
    | a :: rest, seen, found => if seen.contains a then go rest seen found else go rest (seen.insert a) (a :: found)

variable [LawfulBEq α]

private theorem distinct_go {seen : Std.HashSet α} {found : List α} (once : found.Nodup)
    (same : ∀ a, a ∈ seen ↔ a ∈ found) :
    (distinct.go items seen found).Nodup ∧ ∀ a, a ∈ distinct.go items seen found ↔ a ∈ items ∨ a ∈ found := by
  induction items generalizing seen found with
  | nil => exact ⟨(List.reverse_perm found).nodup_iff.2 once, by simp [distinct.go]⟩
  | cons b rest ih =>
    simp only [distinct.go, Std.HashSet.contains_iff_mem, same]
    split
    · exact (ih once same).imp_right fun h a => by rw [h]; grind
    · exact (ih (List.nodup_cons.2 ⟨‹_›, once⟩) (by simp [same, @eq_comm _ b])).imp_right fun h a => by rw [h]; grind

theorem nodup_distinct : (distinct items).Nodup := (distinct_go .nil (by simp)).1

@[simp] theorem mem_distinct {a : α} : a ∈ distinct items ↔ a ∈ items := by
  simpa [distinct] using (distinct_go (items := items) (seen := ∅) .nil (by simp)).2 a

theorem nodup_iff_distinct : items.Nodup ↔ items.length ≤ (distinct items).length := by
  refine ⟨fun once => once.length_le_of_subset fun _ => mem_distinct.2, fun long => ?_⟩
  induction items with
  | nil => exact .nil
  | cons a rest ih =>
    have bound {list} (h : a :: rest ⊆ list) := nodup_distinct.length_le_of_subset fun _ m => h (mem_distinct.1 m)
    refine List.nodup_cons.2 ⟨fun again => ?_, ih ?_⟩
    · have := bound (list := rest) (by simpa); simp only [List.length_cons] at long; omega
    · have := bound (list := a :: distinct rest) fun b => by simp
      simp only [List.length_cons] at long this; omega

/-- Decides by hashing, where the usual instance compares all pairs. -/
@[inline] scoped instance (priority := high) : Decidable items.Nodup := decidable_of_iff _ nodup_iff_distinct.symm

end
end Verify.Distance

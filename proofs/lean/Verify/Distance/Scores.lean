import Verify.Distance.Entries
import Verify.Distance.Measure

/-!
# Scores in whole numbers

A record's score is its heaviest column of changes, or with `fewest` their number. Times the scale of the measure, that
is a whole number. So a record that scores less than `lower` is within a whole `cap` in every budget, and a proof that
no candidate is gives the lower bound. For example, with masses in eighths, a score below 3/8 has a cap of 2.
-/

namespace Verify.Distance
open Interface (Column)

variable (claim : CompletionClaim) (w : Weights)

/-- What a state's entries weigh. -/
def worth (x : Nat) : Nat := if claim.fewest then 1 else w.of x

/-- The weight that stands for a score of 1. -/
def unit : Nat := if claim.fewest then 1 else w.scale

/-- The weight that is changed in a column. -/
def load (changed : Column → Nat → Bool) (c : Column) : Nat :=
  sumOver (List.range claim.interface.n) fun x => if worth claim w x ≠ 0 ∧ changed c x then worth claim w x else 0

def weight (changed : Column → Nat → Bool) : Nat :=
  let loads := claim.interface.columns.map (load claim w changed)
  if claim.fewest then loads.sum else loads.foldr max 0

def totalWorth : Nat := sumOver (List.range claim.interface.n) (worth claim w)

/-- No record weighs more. An entry that is to be kept is made to weigh more than that. -/
def greatestWeight : Nat := claim.interface.columns.length * totalWorth claim w

def budgets (cap : Nat) : Budgets :=
  let kept := claim.interface.columns.toArray.map claim.kept.contains
  let barrier := greatestWeight claim w + 1
  ⟨fun e => if claim.fewest then 0 else e % kept.size,
    fun e => if kept.getD (e % kept.size) false then barrier else worth claim w (e / kept.size), cap⟩

variable {claim w} {J : Interface} {μ : Nat → Rat} {changed other : Column → Nat → Bool}

theorem weight_congr (same : ∀ c ∈ claim.interface.columns, ∀ x < claim.interface.n, changed c x = other c x) :
    weight claim w changed = weight claim w other := by
  rw [weight, weight, List.map_congr_left (f := load claim w changed) (g := load claim w other) fun c hc =>
    sumOver_congr fun x hx => by rw [same c hc x (List.mem_range.1 hx)]]

private theorem foldr_max_le_iff {values : List Nat} {d : Nat} : values.foldr max 0 ≤ d ↔ ∀ v ∈ values, v ≤ d := by
  induction values <;> simp [*, Nat.max_le]

theorem weight_le_greatest : weight claim w changed ≤ greatestWeight claim w := by
  have each c : load claim w changed c ≤ totalWorth claim w := sumOver_mono fun _ _ => by split <;> simp
  unfold weight; split
  · rw [← sumOver_eq, greatestWeight, ← sumOver_const]; exact sumOver_mono fun c _ => each c
  · exact foldr_max_le_iff.2 <| List.forall_mem_map.2 fun c hc =>
      Nat.le_trans (each c) (Nat.le_mul_of_pos_left _ (List.length_pos_of_mem hc))

theorem unit_pos (h : w.Represent claim.interface μ) : (0 : Rat) < unit claim w :=
  Rat.natCast_pos.2 (by unfold unit; split; decide; exact h.1)

theorem unit_mul_score (h : w.Represent claim.interface μ) :
    unit claim w * claim.score μ J = weight claim w (claim.interface.differs J) := by
  simp only [unit, CompletionClaim.score, weight]
  split
  · rename_i fewest
    unfold load
    simp [worth, fewest, Interface.changes, countP_eq_sumOver, ← sumOver_eq]
  rename_i fewest
  have columns : claim.interface.disagreement μ J =
      (claim.interface.columns.map fun c => claim.interface.mass μ (claim.interface.differs J c ·)).foldr max 0 := by
    simp only [Interface.disagreement, Interface.columns, List.map_append, List.map_map]
    refine congrArg _ (congr (congrArg _ ?_) ?_) <;>
      exact List.map_congr_left fun _ _ => Interface.mass_congr (by simp [Interface.differs])
  have scaled (a b : Rat) : w.scale * max a b = max (w.scale * a) (w.scale * b) := by
    have := Rat.mul_le_mul_of_nonneg_left (a := a) (b := b) (c := w.scale)
    have := Rat.mul_le_mul_of_nonneg_left (a := b) (b := a) (c := w.scale)
    have := Rat.natCast_nonneg (a := w.scale)
    clear columns; grind
  have cast (a b : Nat) : (max a b : Nat) = max (a : Rat) b := by
    simp only [Rat.max_def, Nat.max_def, Rat.natCast_le_natCast]; split <;> rfl
  rw [columns]
  induction claim.interface.columns with
  | nil => exact Rat.mul_zero _
  | cons c rest ih =>
    simp only [List.map_cons, List.foldr_cons, scaled, cast, ih]
    rw [h.mass (p := claim.interface.differs J c) fun _ _ => .rfl]
    simp [load, worth, fewest, Weights.weigh]

/-- A record within the cap is a candidate that the budgets allow. -/
theorem exists_allowed (wf : claim.interface.WellFormed) (positive : 0 < claim.interface.n) (counts : claim.Counts J)
    {cap : Nat} (light : weight claim w (claim.interface.differs J) ≤ cap) :
    ∃ C : Candidate (tableOf claim.interface wf positive claim.added), (budgets claim w cap).Allow C := by
  have ⟨C, changes⟩ := exists_candidate wf positive counts.1
  refine ⟨C, fun b => Nat.le_trans ?_ light⟩
  let columns := claim.interface.columns
  let paid c := load claim w (claim.interface.differs J) (columns.getD c (0, none))
  have loads : (List.range columns.length).map paid = columns.map (load claim w (claim.interface.differs J)) :=
    List.ext_getElem (by simp) fun c _ hc => by simp at hc; simp [paid, hc]
  have total : C.total ((budgets claim w cap).charge b) ≤
      sumOver (List.range columns.length) fun c => if claim.fewest ∨ b = c then paid c else 0 := by
    refine Nat.le_trans (Nat.le_of_eq (sumOver_entries claim.interface.n columns.length _))
      (sumOver_mono fun c hc => ?_)
    have hc : c < claim.interface.columns.length := List.mem_range.1 hc
    have row x : (x * claim.interface.columns.length + c) / claim.interface.columns.length = x := by
      rw [Nat.mul_comm, Nat.mul_add_div (by omega), Nat.div_eq_of_lt hc]; rfl
    refine Nat.le_trans (sumOver_mono (g := fun x => if claim.fewest ∨ b = c then
      if worth claim w x ≠ 0 ∧ claim.interface.differs J (columns.getD c (0, none)) x then worth claim w x else 0
      else 0) fun x hx => ?_) (by split <;> simp [paid, load])
    have hx := List.mem_range.1 hx
    have keeps := (counts.2 (claim.interface.columns[c]'hc) · x hx)
    simp only [columns, changes x hx c hc]
    simp [Budgets.charge, budgets, row, Nat.mod_eq_of_lt hc, hc]
    clear changes loads row light; grind
  refine Nat.le_trans total ?_
  simp only [weight, columns] at loads ⊢
  rw [← loads]
  split
  · simp [*, sumOver_eq]
  · simp only [‹¬ claim.fewest = true›, Bool.false_eq_true, false_or, sumOver_single]
    split
    · exact foldr_max_le_iff.1 (Nat.le_refl _) _ (List.mem_map_of_mem (List.mem_range.2 ‹_›))
    · exact Nat.zero_le _

end Verify.Distance

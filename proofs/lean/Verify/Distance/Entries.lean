import Verify.Claims
import Verify.Distance.Table
import Verify.Interfaces.Placement

/-!
# The table of an interface

Its columns are the getters and then the setters. Each record on its states is a candidate of that table, which changes
just the entries where the two differ. The cubes are renumbered from 0 for that: there are at most `n`, and without
added states as many as the states fill. So 8 states with two bits have positions in `2 × 2 × 2`.
-/

namespace Verify.Distance
open Interface (Column)

variable {I J : Interface} {p : Placement} {added : Bool}

theorem of_mem_columns {c : Column} (h : c ∈ I.columns) : c.1 < I.m ∧ ∀ a ∈ c.2, a < I.k c.1 := by
  obtain h | h := List.mem_append.1 h <;> obtain ⟨s, member, rfl⟩ := List.mem_map.1 h
  · simpa using member
  · simpa using Interface.mem_setters.1 member

/-- Whether a placement changes the entry of state `x` in a column. -/
def moved (I : Interface) (p : Placement) : Column → Nat → Bool
  | (i, none), x => p.label x i ≠ I.get i x
  | (i, some a), x => ¬ p.KeepsWrite I i a x

theorem differs_eq_moved (describes : p.Describes I J) {c : Column} (hc : c ∈ I.columns) {x : Nat} (hx : x < I.n) :
    I.differs J c x = moved I p c x := by
  have ⟨hi, ha⟩ := of_mem_columns hc
  obtain ⟨i, _ | a⟩ := c
  · simp only [Interface.differs, moved, describes.get x hx i hi]
  · simp only [Interface.differs, moved, Ne, describes.set x hx i hi a (ha a rfl)]

def effectAt (I : Interface) (x : Nat) : Column → Effect
  | (i, none) => ⟨x, x, i, I.get i x⟩
  | (i, some a) => ⟨x, I.set i a x, i, a⟩

/-- A getter's partner is the write of what it reads, and so is that write's the getter. Any other write of a bit is
paired with the opposite write at its end. `firsts[i]` is the column of the first setter of variable `i`. -/
def partnerAt (I : Interface) (width : Nat) (firsts : Array Nat) (x : Nat) (c : Column) : Nat :=
  let f := effectAt I x c
  if c.2.isNone then x * width + firsts.getD f.i 0 + f.a
  else if f.y = x then x * width + f.i
  else f.y * width + firsts.getD f.i 0 + (1 - f.a)

def tableOf (I : Interface) (wf : I.WellFormed) (positive : 0 < I.n) (added : Bool) : Table :=
  let columns := I.columns.toArray
  let width := columns.size
  let firsts := tabulate I.m fun i => columns.idxOf (i, some 0)
  let cubes := if added then I.n else I.n / I.cubeSize
  { n := I.n, m := I.m, width
    size j := if j < I.m then I.k j else cubes
    effect e := effectAt I (e / width % I.n) (columns.getD (e % width) (0, none))
    partner e := partnerAt I width firsts (e / width % I.n) (columns.getD (e % width) (0, none))
    valid e := by
      have hx := Nat.mod_lt (e / width) positive
      have : ∀ c, c = columns.getD (e % width) (0, none) → c.1 < I.m ∧ ∀ a ∈ c.2, a < I.k c.1 := by
        unfold Array.getD; split
        · exact fun c same => of_mem_columns (same ▸ List.getElem_mem _)
        · exact fun c same => same ▸ ⟨wf.1, nofun⟩
      generalize columns.getD (e % width) (0, none) = c at this
      have ⟨hi, ha⟩ := this c rfl
      obtain ⟨i, _ | a⟩ := c
      · exact ⟨hx, hx, hi⟩
      · exact ⟨hx, wf.2.2 _ hx i hi a (ha a rfl), hi⟩ }

variable (wf : I.WellFormed) (positive : 0 < I.n)

theorem exists_candidate (candidate : I.IsCandidate added J) : ∃ C : Candidate (tableOf I wf positive added),
    ∀ x < I.n, ∀ c (_ : c < I.columns.length), C.changes (x * I.columns.length + c) = I.differs J I.columns[c] x := by
  have ⟨p, valid, full, describes⟩ := candidate.exists_placement wf
  have ⟨cubes, once, used⟩ := p.exists_cubes I.n
  have few : cubes.length ≤ if added then I.n else I.n / I.cubeSize := by
    cases added
    · simp [← valid.count_of_full (full rfl) once used, Nat.mul_div_cancel _ wf.cubeSize_pos]
    · simpa using once.length_le_of_subset (l₂ := (List.range I.n).map p.cube) fun _ h => by simpa using (used _).1 h
  have listed {x} (hx : x < I.n) := List.idxOf_lt_length_of_mem ((used _).2 ⟨x, hx, rfl⟩)
  have sameCube {x y} (hx : x < I.n) (hy : y < I.n) :
      cubes.idxOf (p.cube x) = cubes.idxOf (p.cube y) ↔ p.cube x = p.cube y :=
    ⟨fun same => by rw [← List.getElem_idxOf (listed hx), ← List.getElem_idxOf (listed hy)]; simp only [same],
      congrArg (cubes.idxOf ·)⟩
  let position x j := if j < I.m then p.label (x % I.n) j else cubes.idxOf (p.cube (x % I.n))
  have label {x j} (hx : x < I.n) (hj : j < I.m) : position x j = p.label x j := by
    simp only [position, if_pos hj, Nat.mod_eq_of_lt hx]
  have cube {x j} (hx : x < I.n) (hj : ¬ j < I.m) : position x j = cubes.idxOf (p.cube x) := by
    simp only [position, if_neg hj, Nat.mod_eq_of_lt hx]
  refine ⟨⟨position, fun x j => ?_, fun x hx y hy same => ?_⟩, fun x hx c hc => ?_⟩
  · have hx := Nat.mod_lt x positive
    simp only [position, tableOf]; split
    · exact valid.labels _ hx j ‹_›
    · exact Nat.lt_of_lt_of_le (listed hx) few
  · refine valid.unique x hx y hy ((sameCube hx hy).1 ?_) fun j hj => ?_
    · rw [← cube hx (Nat.lt_irrefl _), ← cube hy (Nat.lt_irrefl _)]; exact same _ (Nat.le_refl _)
    · rw [← label hx hj, ← label hy hj]; exact same j (Nat.le_of_lt hj)
  have effect : (tableOf I wf positive added).effect (x * I.columns.length + c) = effectAt I x I.columns[c] := by
    have : (x * I.columns.length + c) / I.columns.length = x := by
      rw [Nat.mul_comm, Nat.mul_add_div (by omega), Nat.div_eq_of_lt hc]; rfl
    simp [tableOf, this, Nat.mod_eq_of_lt hx, Nat.mod_eq_of_lt hc, hc]
  have ⟨hi, ha⟩ := of_mem_columns (List.getElem_mem hc)
  rw [differs_eq_moved describes (List.getElem_mem hc) hx, Candidate.changes, effect]
  generalize I.columns[c] = column at hi ha
  obtain ⟨i, _ | a⟩ := column <;> refine decide_eq_decide.2 (not_congr ?_)
  · simp [Candidate.Keeps, effectAt, label hx hi]
  have hy := wf.2.2 x hx i hi a (ha a rfl)
  simp only [Candidate.Keeps, effectAt, label hy hi]
  refine ⟨fun ⟨written, others⟩ => ⟨(sameCube hy hx).1 ?_, fun j hj => ?_⟩,
    fun ⟨stays, reads⟩ => ⟨(reads i hi).trans (if_pos rfl), fun j other => ?_⟩⟩
  · rw [← cube hx (Nat.lt_irrefl _), ← cube hy (Nat.lt_irrefl _), others _ (Nat.ne_of_gt hi)]
  · split
    · subst j; exact written
    · rw [← label hx hj, ← label hy hj, others j ‹_›]
  · by_cases hj : j < I.m
    · rw [label hx hj, label hy hj, reads j hj, if_neg other]
    · rw [cube hx hj, cube hy hj, stays]

/-- Entries, column by column. -/
theorem sumOver_entries (n width : Nat) (f : Nat → Nat) : sumOver (List.range (n * width)) f =
    sumOver (List.range width) fun c => sumOver (List.range n) fun x => f (x * width + c) := by
  rw [sumOver_swap]
  induction n with
  | zero => simp
  | succ n ih => rw [Nat.succ_mul, List.range_add, List.range_succ]; simp [ih]

end Verify.Distance

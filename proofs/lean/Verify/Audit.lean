import Verify.Definitions

/-!
# The audit

The tester behind `certify` and `assert_composable`, with no cap on its depth: `audit` in the Python package's
`interfaces/testers/rounds.py`. For bits it is Algorithm 1 of "How Far Must a Test Explore?" (arXiv 2611.11899), with
the bridge of Appendix C.2. Like the definitions, this file is to be read and trusted, and proves nothing.

A round draws a sample `x` and a `target` label, and walks from `x` by writing the target's values one by one. Then it
changes one variable at `x` and walks again: the two walks must meet when that variable is overwritten.
-/

namespace Verify.Interface
variable (I : Interface)

/-- The order of a walk: the variables, sorted by insertion so that those with the most values come first. -/
def order : List Nat := (List.range I.m).foldr (init := []) fun i sorted =>
  sorted.filter (I.k i < I.k ·) ++ i :: sorted.filter (¬ I.k i < I.k ·)

/-- The state after writing the values of `label` to some variables, one after another. -/
def walk (label : Nat → Nat) (places : List Nat) (x : Nat) : Nat := places.foldl (fun x i => I.set i (label i) x) x

abbrev Reads (x : Nat) (label : Nat → Nat) : Prop := ∀ i < I.m, I.get i x = label i

/-- Writing what a variable reads does nothing. Any other write changes that one reading, and can be undone. -/
abbrev StepPasses (i a x : Nat) : Prop :=
  if I.get i x = a then I.set i a x = x
  else I.Reads (I.set i a x) (written (I.get · x) i a) ∧ I.set i (I.get i x) (I.set i a x) = x

def walkPasses (target : Nat → Nat) : List Nat → Nat → Bool
  | [], _ => true
  | i :: rest, x => I.StepPasses i (target i) x && walkPasses target rest (I.set i (target i) x)

/-- The checks of variable `i` at the sample. `first` holds the variables of the walk, up to and with `i`. -/
def changesPass (target : Nat → Nat) (x i : Nat) : Bool :=
  let first := I.order.take (I.order.idxOf i + 1)
  I.set i (I.get i x) x = x ∧ ∀ a < I.k i, a ≠ I.get i x →
    let y := I.set i a x
    I.Reads y (written (I.get · x) i a) ∧ I.walkPasses target first y ∧ I.walk target first y = I.walk target first x

def auditPasses (target : Nat → Nat) (x : Nat) : Bool :=
  (∀ i < I.m, I.get i x < I.k i) ∧ I.walkPasses target I.order x ∧ ∀ i < I.m, I.changesPass target x i

/-- The target's values in the first `s` variables of the walk, and the bridge's in the rest. -/
def mixed (target bridge : Nat → Nat) (s : Nat) : Nat → Nat :=
  fun i => if i ∈ I.order.take s then target i else bridge i

/-- The state made from `x` by writing the values in which the mixed label differs. The last is the end of the walk. -/
def between (target bridge : Nat → Nat) (x s : Nat) : Nat :=
  let label := I.mixed target bridge s
  if s < I.m then I.walk label (I.order.filter fun i => label i ≠ I.get i x) x else I.walk target I.order x

/-- Those states read their labels, and the walk leads from each to the next. -/
def bridgePasses (target bridge : Nat → Nat) (x : Nat) : Bool :=
  ∀ s (_ : s < I.order.length), I.Reads (I.between target bridge x s) (I.mixed target bridge s) ∧
    I.set I.order[s] (target I.order[s]) (I.between target bridge x s) = I.between target bridge x (s + 1)

/-- A round, with its three random choices. The bridge is checked only for the distance without added states. -/
def roundPasses (added : Bool) (target bridge : Nat → Nat) (x : Nat) : Bool :=
  I.auditPasses target x && (added || I.bridgePasses target bridge x)

/-- The mean of `f` over all labels. -/
def average (f : (Nat → Nat) → Rat) : Rat := (I.labels.map f).sum / I.labels.length

/-- The chance that a round rejects. The sample is drawn from `μ`, and each label uniformly, all independently. -/
def rejectionChance (μ : Nat → Rat) (added : Bool) : Rat :=
  I.average fun target => I.average fun bridge => I.mass μ fun x => ¬ I.roundPasses added target bridge x

end Verify.Interface

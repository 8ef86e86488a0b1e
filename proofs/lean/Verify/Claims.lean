import Verify.Definitions

/-!
# Claims

What a certificate can claim, and what it means for that to hold. Like the definitions, this is to be read and trusted.
-/

namespace Verify

/-- The answer of `verify distance`. -/
structure DistanceClaim where
  interface : Interface
  start : Nat → Rat
  runs : Interface.Runs
  added : Bool
  violationRate : Rat
  lower : Rat
  upper : Rat

/-- The runs have a sample measure, and under it the rate and both bounds are right. -/
def DistanceClaim.Holds (c : DistanceClaim) : Prop :=
  let I := c.interface
  I.WellFormed ∧ I.IsDistribution c.start ∧ (∃ μ, I.IsSampleMeasure c.start c.runs μ) ∧
    ∀ μ, I.IsSampleMeasure c.start c.runs μ →
      I.violationRate μ = c.violationRate ∧ I.DistanceAtLeast μ c.added c.lower ∧ I.DistanceAtMost μ c.added c.upper

/-- A column of the table: a variable with `none` for its getter, or with a value for that setter. -/
abbrev Interface.Column := Nat × Option Nat

def Interface.columns (I : Interface) : List Column :=
  (List.range I.m).map (·, none) ++ I.setters.map fun (i, a) => (i, some a)

/-- Whether `J` changes the entry of a column at state `x`. -/
def Interface.differs (I J : Interface) : Column → Nat → Bool
  | (i, none), x => J.get i x ≠ I.get i x
  | (i, some a), x => J.set i a x ≠ I.set i a x

def Interface.changes (I J : Interface) : Nat := (I.columns.map fun c => (List.range I.n).countP (I.differs J c)).sum

/-- The answer of `verify complete`, which may ask for the `fewest` changes, and that some columns are `kept`. -/
structure CompletionClaim where
  interface : Interface
  start : Nat → Rat
  runs : Interface.Runs
  (added fewest : Bool)
  kept : List Interface.Column
  (violationRate lower : Rat)
  upper : Option Rat
  infeasible : Bool

/-- The records that count. -/
def CompletionClaim.Counts (c : CompletionClaim) (J : Interface) : Prop :=
  c.interface.IsCandidate c.added J ∧ ∀ column ∈ c.kept, ∀ x < c.interface.n, c.interface.differs J column x = false

def CompletionClaim.score (c : CompletionClaim) (μ : Nat → Rat) (J : Interface) : Rat :=
  if c.fewest then c.interface.changes J else c.interface.disagreement μ J

/-- As for a distance, with bounds on the least score of a record that counts. If it is infeasible, none does. -/
def CompletionClaim.Holds (c : CompletionClaim) : Prop :=
  let I := c.interface
  I.WellFormed ∧ I.IsDistribution c.start ∧ (∃ μ, I.IsSampleMeasure c.start c.runs μ) ∧
    (c.infeasible → ∀ J, ¬ c.Counts J) ∧
    ∀ μ, I.IsSampleMeasure c.start c.runs μ → I.violationRate μ = c.violationRate ∧
      (∀ J, c.Counts J → c.lower ≤ c.score μ J) ∧ ∀ upper ∈ c.upper, ∃ J, c.Counts J ∧ c.score μ J ≤ upper

/-- The answer of `verify laws`. It has no rate if time ran out before the sample measure was known. -/
structure LawsClaim where
  interface : Interface
  start : Nat → Rat
  runs : Interface.Runs
  lawful : Bool
  violationRate : Option Rat

def LawsClaim.Holds (c : LawsClaim) : Prop :=
  let I := c.interface
  I.WellFormed ∧ I.IsDistribution c.start ∧ (I.Lawful ↔ c.lawful) ∧
    ∀ rate ∈ c.violationRate, ∀ μ, I.IsSampleMeasure c.start c.runs μ → I.violationRate μ = rate

inductive Colour where
  | red | blue

/-- The same game with another context, or with another memory. -/
def Game.resized (G : Game) : Colour → Nat → Game
  | .red, room => { G with context := room }
  | .blue, room => { G with memory := some room }

/-- The answer of `verify capacity`: bounds on the least room for one colour. `none` stands for infinity. -/
structure CapacityClaim where
  game : Game
  colour : Colour
  lower : Option Nat
  upper : Option Nat

def CapacityClaim.Holds (c : CapacityClaim) : Prop :=
  (∀ room, (c.game.resized c.colour room).IsFeasible → ∃ lower ∈ c.lower, lower ≤ room) ∧
    ∀ room ∈ c.upper, (c.game.resized c.colour room).IsFeasible

/-- The answer of `verify frontier`: the points of its schedules, its lower bound, and what room it says would do. -/
structure FrontierClaim where
  game : Game
  points : List (Nat × Nat)
  floor : List (Nat × Nat)
  least : List CapacityClaim

/-- Both bounds are right. Where they meet, they are the whole frontier. -/
def FrontierClaim.Holds (c : FrontierClaim) : Prop :=
  (∀ point ∈ c.points, c.game.Attains point) ∧ c.game.IsLowerBound c.floor ∧
    (c.points = c.floor → ∀ point, c.game.OnFrontier point ↔ point ∈ c.points) ∧ ∀ least ∈ c.least, least.Holds

/-- The answer of `verify replay`: a schedule, its calls and transfers, and the frontier of its game. -/
structure ReplayClaim where
  moves : List Move
  cost : Nat × Nat
  comparison : FrontierClaim

def ReplayClaim.Holds (c : ReplayClaim) : Prop :=
  let G := c.comparison.game
  G.IsSchedule c.moves ∧ (G.calls c.moves, G.transfers c.moves) = c.cost ∧ c.comparison.Holds

end Verify

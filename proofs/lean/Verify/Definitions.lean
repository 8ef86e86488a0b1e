/-!
# Definitions

What the theorems and the checker speak of. This file imports nothing and proves nothing.

States, variables, values and nodes are numbered from 0, and `∀ x < n` ranges over the first `n` numbers.
What a function gives outside its range is never asked. `Rat` is the exact rationals.
-/

namespace Verify

/-- The sum `f 0 + … + f (n - 1)`. -/
def sumTo {α : Type} [Add α] [Zero α] (n : Nat) (f : Nat → α) : α := ((List.range n).map f).sum

/-! ## Interfaces

After "How Far Must a Test Explore?" (arXiv 2611.11899), Section 2, where every variable has two values. -/

/-- `n` states and `m` variables, of which variable `i` has `k i` values. -/
structure Interface where
  n : Nat
  m : Nat
  k : Nat → Nat
  /-- `get i x` is what variable `i` reads at state `x`. A faulty getter may give `k i` or more. -/
  get : Nat → Nat → Nat
  /-- `set i a x` is the state after writing `a` to variable `i` at state `x`. -/
  set : Nat → Nat → Nat → Nat

namespace Interface
variable (I : Interface)

/-- There is a variable, each has a value, and every write leads to a state. -/
def WellFormed : Prop :=
  0 < I.m ∧ (∀ i < I.m, 0 < I.k i) ∧ ∀ x < I.n, ∀ i < I.m, ∀ a < I.k i, I.set i a x < I.n

/-- The five laws, at one state. -/
structure LawsAt (x : Nat) : Prop where
  success : ∀ i < I.m, ∀ a < I.k i, I.get i (I.set i a x) = a
  writeBack : ∀ i < I.m, I.get i x < I.k i ∧ I.set i (I.get i x) x = x
  overwrite : ∀ i < I.m, ∀ a < I.k i, ∀ b < I.k i, I.set i a (I.set i b x) = I.set i a x
  preservation : ∀ i < I.m, ∀ j < I.m, i ≠ j → ∀ a < I.k i, I.get j (I.set i a x) = I.get j x
  commutation : ∀ i < I.m, ∀ j < I.m, i ≠ j → ∀ a < I.k i, ∀ b < I.k j,
    I.set i a (I.set j b x) = I.set j b (I.set i a x)

def Lawful : Prop := ∀ x < I.n, I.LawsAt x

/-- A label gives each variable one of its values. -/
def IsLabel (label : Nat → Nat) : Prop := ∀ i < I.m, label i < I.k i

/-- A label, with `a` in place `i`. -/
def written (label : Nat → Nat) (i a : Nat) : Nat → Nat := fun j => if j = i then a else label j

/-- Every label, once. -/
def labels : List (Nat → Nat) := Nat.fold I.m (init := [fun _ => 0]) fun i _ shorter =>
  shorter.flatMap fun label => (List.range (I.k i)).map (written label i)

/-- The states fall into cubes, each with exactly one state that reads each label.
A write stays in its cube, and changes that one value. -/
structure IsRecordWith (cube : Nat → Nat) : Prop where
  reads : ∀ x < I.n, I.IsLabel (I.get · x)
  unique : ∀ x < I.n, ∀ y < I.n, cube x = cube y → (∀ i < I.m, I.get i x = I.get i y) → x = y
  full : ∀ x < I.n, ∀ label, I.IsLabel label → ∃ y < I.n, cube y = cube x ∧ ∀ i < I.m, I.get i y = label i
  writes : ∀ x < I.n, ∀ i < I.m, ∀ a < I.k i, I.set i a x < I.n ∧ cube (I.set i a x) = cube x ∧
    ∀ j < I.m, I.get j (I.set i a x) = if j = i then a else I.get j x

def IsRecord : Prop := ∃ cube, I.IsRecordWith cube

/-- The mass under `μ` of the states at which `P` holds. -/
def mass (μ : Nat → Rat) (P : Nat → Prop) [DecidablePred P] : Rat := sumTo I.n fun x => if P x then μ x else 0

def IsDistribution (μ : Nat → Rat) : Prop := (∀ x < I.n, 0 ≤ μ x) ∧ sumTo I.n μ = 1

/-- Every setter, as its variable and its value. -/
def setters : List (Nat × Nat) := (List.range I.m).flatMap fun i => (List.range (I.k i)).map (i, ·)

/-- The measure after one uniformly random write. -/
def step (μ : Nat → Rat) (y : Nat) : Rat :=
  (I.setters.map fun (i, a) => I.mass μ (I.set i a · = y)).sum / I.setters.length

/-- A run has a fixed number of random writes, or a geometric number with a given mean. -/
inductive Runs where
  | length (k : Nat)
  | mean (ℓ : Rat)

/-- `μ` is the distribution of the ends of runs that start from `ν`. -/
def IsSampleMeasure (ν : Nat → Rat) (runs : Runs) (μ : Nat → Rat) : Prop :=
  match runs with
  | .length k => ∀ x < I.n, μ x = Nat.repeat I.step k ν x
  | .mean ℓ => 0 ≤ ℓ ∧ ∀ x < I.n, (1 + ℓ) * μ x = ν x + ℓ * I.step μ x

open Classical in
/-- γ, the mass of the states at which a law fails. -/
noncomputable def violationRate (μ : Nat → Rat) : Rat := I.mass μ (¬ I.LawsAt ·)

/-- The greatest mass on which one getter or one setter of `J` differs from that of `I`. -/
def disagreement (μ : Nat → Rat) (J : Interface) : Rat :=
  let getters := (List.range I.m).map fun i => I.mass μ fun x => J.get i x ≠ I.get i x
  let setters := I.setters.map fun (i, a) => I.mass μ fun x => J.set i a x ≠ I.set i a x
  (getters ++ setters).foldr max 0

/-- A record with the variables of `I`, on its states and, if `added`, any number of further ones. -/
def IsCandidate (added : Bool) (J : Interface) : Prop :=
  J.IsRecord ∧ J.m = I.m ∧ J.k = I.k ∧ I.n ≤ J.n ∧ (added = false → J.n = I.n)

/-- The distance is the least disagreement of a candidate. It is D∞ if states may be `added`, and D if not. -/
def DistanceAtMost (μ : Nat → Rat) (added : Bool) (d : Rat) : Prop :=
  ∃ J, I.IsCandidate added J ∧ I.disagreement μ J ≤ d

def DistanceAtLeast (μ : Nat → Rat) (added : Bool) (d : Rat) : Prop :=
  ∀ J, I.IsCandidate added J → d ≤ I.disagreement μ J

end Interface

/-! ## The red-blue pebble game

A red pebble is a value in context, and a blue one a value in memory. -/

/-- Sources start in memory, or arrive once each in their order, or are computed like any node. -/
inductive Inputs where
  | memory | stream | free
  deriving DecidableEq

/-- A graph on `n` nodes, and the rules. Without weights, every size and cost is 1. -/
structure Game where
  n : Nat
  parents : Nat → List Nat
  /-- The room that a value takes, which is also the price of a load or a store. -/
  size : Nat → Nat
  cost : Nat → Nat
  context : Nat
  /-- `none` is no limit. -/
  memory : Option Nat
  inputs : Inputs
  recompute : Bool
  sliding : Bool

inductive Move where
  | compute (v : Nat) | slide (v over : Nat) | input (v : Nat) | emit (v : Nat)
  | load (v : Nat) | store (v : Nat) | evict (v : Nat) | delete (v : Nat)

/-- Four sets of nodes. A node is `made` once it has been computed or has arrived. -/
structure Position where
  (red blue made emitted : Nat → Bool)

def add (set : Nat → Bool) (v : Nat) : Nat → Bool := fun u => u == v || set u
def remove (set : Nat → Bool) (v : Nat) : Nat → Bool := fun u => u != v && set u

def Position.after (p : Position) : Move → Position
  | .compute v | .input v => { p with red := add p.red v, made := add p.made v }
  | .slide v over => { p with red := add (remove p.red over) v, made := add p.made v }
  | .emit v => { p with emitted := add p.emitted v }
  | .load v => { p with red := add p.red v }
  | .store v => { p with blue := add p.blue v }
  | .evict v => { p with red := remove p.red v }
  | .delete v => { p with blue := remove p.blue v }

namespace Game
variable (G : Game)

/-- A source that cannot be computed. -/
def given (v : Nat) : Bool := v < G.n && G.parents v == [] && G.inputs != .free

def IsSink (v : Nat) : Prop := v < G.n ∧ ∀ w < G.n, v ∉ G.parents w

def start : Position :=
  { red := fun _ => false, blue := fun v => G.inputs == .memory && G.given v,
    made := fun _ => false, emitted := fun _ => false }

def CanCompute (p : Position) (v : Nat) : Prop :=
  v < G.n ∧ ¬ G.given v ∧ (∀ u ∈ G.parents v, p.red u) ∧ (p.made v → G.recompute)

def Allows (p : Position) : Move → Prop
  | .compute v => G.CanCompute p v
  | .slide v over => G.CanCompute p v ∧ G.sliding ∧ over ∈ G.parents v
  | .input v => G.inputs = .stream ∧ G.given v ∧ ¬ p.made v ∧ ∀ u < v, G.given u → p.made u
  | .emit v => G.inputs ≠ .memory ∧ G.IsSink v ∧ p.red v
  | .load v | .delete v => p.blue v
  | .store v | .evict v => p.red v

def room (set : Nat → Bool) : Nat := sumTo G.n fun v => if set v then G.size v else 0

def Fits (p : Position) : Prop := G.room p.red ≤ G.context ∧ ∀ limit ∈ G.memory, G.room p.blue ≤ limit

def IsEnd (p : Position) : Prop := ∀ v, G.IsSink v → if G.inputs = .memory then p.blue v else p.emitted v

/-- The moves are allowed one after another, every position fits, and the last is an end. -/
def Finishes : Position → List Move → Prop
  | p, [] => G.Fits p ∧ G.IsEnd p
  | p, move :: rest => G.Fits p ∧ G.Allows p move ∧ Finishes (p.after move) rest

def IsSchedule (moves : List Move) : Prop := G.Finishes G.start moves

def calls (moves : List Move) : Nat := (moves.map fun | .compute v | .slide v _ => G.cost v | _ => 0).sum

def transfers (moves : List Move) : Nat := (moves.map fun | .load v | .store v => G.size v | _ => 0).sum

def Attains (point : Nat × Nat) : Prop := ∃ moves, G.IsSchedule moves ∧ (G.calls moves, G.transfers moves) = point

/-- A schedule costs this, and no other cost is as low in both calls and transfers. -/
def OnFrontier (point : Nat × Nat) : Prop :=
  G.Attains point ∧ ∀ other, G.Attains other → other.1 ≤ point.1 → other.2 ≤ point.2 → other = point

/-- Every schedule costs at least one of these points. For the empty list, there is no schedule. -/
def IsLowerBound (points : List (Nat × Nat)) : Prop :=
  ∀ moves, G.IsSchedule moves → ∃ point ∈ points, point.1 ≤ G.calls moves ∧ point.2 ≤ G.transfers moves

def IsFeasible : Prop := ∃ moves, G.IsSchedule moves

end Game
end Verify

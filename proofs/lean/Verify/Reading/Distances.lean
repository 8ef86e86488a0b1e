import Verify.Claims
import Verify.Reading.Interface

/-! # What the answers of `distance`, `complete` and `laws` claim, and that in words -/

namespace Verify.Reading
open Lean (Json)

/-- Of a number with many digits, only the first are shown. -/
def brief (q : Rat) : String :=
  let part (n : Nat) :=
    if n < 10 ^ 30 then toString n else s!"{(toString (n / 10 ^ (n.log2 * 30102 / 100000 - 15))).take 12}..."
  if q.den = 1 then part q.num.natAbs else s!"{part q.num.natAbs}/{part q.den}"

/-- The columns of "keep": every getter for "readers", and a variable's getter and setters for its name. -/
def keptColumns (model : Model) (keep : List String) : Outcome (List Interface.Column) := do
  let names := model.variables.names
  for name in keep do
    if (name == "readers") == names.contains name then reject "'keep' names neither the readers nor one variable"
  return model.interface.columns.filter fun (i, write) =>
    keep.contains names[i]! || (keep.contains "readers" && write.isNone)

def completionClaim (model : Model) (certificate : Json) : Outcome CompletionClaim := do
  let problem ← field certificate "problem" pure
  let options (holder : Json) : Outcome (Bool × Bool × List String) := do
    return (← field holder "added_states" bool, ← (optional holder "fewest").elim (pure false) bool,
      ← (optional holder "keep").elim (pure []) (list text))
  let (added, fewest, keep) ← options problem
  if (← options certificate) ≠ (added, fewest, keep) then reject "the answer is to other options"
  let some violationRate ← field certificate "violation_rate" (nullable fraction)
    | uncovered "an answer without a sample measure"
  let lower ← field certificate "lower" fraction
  let upper ← field certificate "upper" (nullable fraction)
  let status ← field certificate "status" text
  let infeasible := status = "infeasible" ∧ upper = none
  unless infeasible ∨ status = (if upper = lower then "exact" else "bounded") do
    reject "the status does not fit the bounds"
  return { interface := model.interface, start := model.start, runs := model.runs, added, fewest,
           kept := ← keptColumns model keep, violationRate, lower, upper, infeasible }

/-- Without `fewest` and `keep`, the claim is of the distance itself. -/
def asDistance (c : CompletionClaim) : Option DistanceClaim :=
  if c.fewest = false ∧ c.kept = [] then c.upper.map fun upper => { c with upper } else none

def boundsInWords (c : CompletionClaim) : String :=
  let score := if c.fewest then "the least number of changes" else "the distance"
  let states := if c.added then "with added states" else "on the same states"
  let subject := s!"{score} {states}{if c.kept.isEmpty then "" else " that keeps those entries"}"
  let bounds := match c.upper with
    | none =>
      if c.infeasible then s!"no record {states} keeps those entries" else s!"{subject} is at least {brief c.lower}"
    | some upper =>
      if c.lower = upper then s!"{subject} is exactly {brief upper}"
      else s!"{subject} lies between {brief c.lower} and {brief upper}"
  s!"{bounds}, and the violation rate is {brief c.violationRate}"

def lawsClaim (model : Model) (certificate : Json) : Outcome LawsClaim := do
  return { interface := model.interface, start := model.start, runs := model.runs,
           lawful := ← field certificate "holds" bool,
           violationRate := ← field certificate "violation_rate" (nullable fraction) }

def lawsInWords (c : LawsClaim) : String :=
  (if c.lawful then "the five laws hold at every state" else "a law fails") ++
    c.violationRate.elim "" fun rate => s!", and the violation rate is {brief rate}"

end Verify.Reading

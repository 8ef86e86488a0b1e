import Verify.Claims
import Verify.Reading.Game

/-! # The answers of `frontier`, `capacity` and `replay`, as claims and in words -/

namespace Verify.Reading
open Lean (Json)

def point (scale : Nat) (json : Json) : Outcome (Nat × Nat) := do
  let calls := (← field json "calls" amount) * scale
  unless calls.den = 1 do reject "the calls are no sum of costs"
  return (calls.num.toNat, ← field json "transfers" nat)

def hasStatus (answer : Json) (status : String) : Outcome Unit := do
  unless (← field answer "status" text) = status do reject "the status does not fit the bounds"

/-- Null says that no room is enough. -/
def capacityClaim (game : Game) (colour : Colour) : Json → Outcome CapacityClaim
  | .null => pure { game, colour, lower := none, upper := none }
  | answer => do
    let lower ← field answer "lower" (nullable nat)
    let upper ← field answer "upper" (nullable nat)
    hasStatus answer (if lower.isNone then "infeasible" else if lower = upper then "exact" else "bounded")
    return { game, colour, lower, upper }

def holder : Colour → String
  | .red => "context"
  | .blue => "memory"

def frontierClaim (named : NamedGame) (answer : Json) : Outcome FrontierClaim := do
  let points ← field answer "frontier" (list (point named.scale))
  let floor ← field answer "floor" (list (point named.scale))
  hasStatus answer (if points ≠ floor then "bounded" else if points = [] then "infeasible" else "exact")
  let least ← [Colour.red, .blue].filterMapM fun colour =>
    (answer.getObjVal? ("least_" ++ holder colour)).toOption.mapM (capacityClaim named.game colour)
  return { game := named.game, points, floor, least }

def replayClaim (named : NamedGame) (answer : Json) : Outcome ReplayClaim := do
  unless ← field answer "legal" bool do uncovered "an illegal schedule"
  return {
    moves := ← field answer "moves" (list (move named.names))
    cost := ← point named.scale answer
    comparison := ← field answer "comparison" (frontierClaim named) }

/-- Of a long list, only the start and the end are shown. -/
def pointsInWords (scale : Nat) (points : List (Nat × Nat)) : String :=
  let words := points.map fun (calls, transfers) => s!"({mkRat calls scale}, {transfers})"
  ", ".intercalate (if words.length ≤ 6 then words else words.take 4 ++ "..." :: words.drop (words.length - 1))

def capacityInWords (c : CapacityClaim) : String :=
  match c.lower, c.upper with
  | none, _ => s!"no {holder c.colour} is enough"
  | some lower, none => s!"no {holder c.colour} under {lower} is enough"
  | some lower, some upper =>
    s!"the least {holder c.colour} is " ++
      if lower = upper then s!"exactly {upper}" else s!"between {lower} and {upper}"

def frontierInWords (scale : Nat) (c : FrontierClaim) : String :=
  let points := pointsInWords scale c.points
  let attained := if c.points = [] then "" else s!"schedules attain {points} and "
  let bounds :=
    if c.floor = [] then "there is no schedule"
    else if c.points = c.floor then s!"the frontier is exactly {points}"
    else s!"{attained}each schedule costs at least one of {pointsInWords scale c.floor}"
  ", and ".intercalate (bounds :: c.least.map capacityInWords)

def replayInWords (scale : Nat) (c : ReplayClaim) : String :=
  s!"the schedule is legal and costs {pointsInWords scale [c.cost]}, and {frontierInWords scale c.comparison}"

end Verify.Reading

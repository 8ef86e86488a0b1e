import Verify.Claims
import Verify.Distance.Answers
import Verify.Pebbling.Answers
import Verify.Reading.Json

/-!
# The checker and its soundness

`readClaim` takes the problem and the answer from a certificate. `check` then looks for a proof of that claim in
the evidence, which nobody has to trust: whatever it holds, only a true claim is accepted.
-/

namespace Verify
open Lean (Json)
open Reading

/-- A proposition, in words too, and how evidence for it is checked. -/
structure Claim where
  holds : Prop
  words : String
  check : Json → Checked holds

def readClaim (certificate : Json) : Outcome Claim := do
  match ← field certificate "problem" (field · "question" text) with
  | "distance" =>
    let model ← model certificate ["added_states", "fewest", "keep"]
    let claim ← completionClaim model certificate
    match plain : asDistance claim with
    | some distance =>
      return ⟨distance.Holds, boundsInWords claim, Distance.checkDistance model claim certificate plain⟩
    | none => return ⟨claim.Holds, boundsInWords claim, Distance.checkCompletion model claim certificate⟩
  | "laws" =>
    let claim ← lawsClaim (← model certificate []) certificate
    return ⟨claim.Holds, lawsInWords claim, Distance.checkLaws claim⟩
  | "frontier" =>
    let named ← field certificate "problem" gameInContext
    let claim ← frontierClaim named certificate
    return ⟨claim.Holds, frontierInWords named.scale claim, Pebbling.checkFrontier named.names claim certificate⟩
  | "capacity" =>
    let named ← field certificate "problem" (game 0)
    let claim ← capacityClaim named.game .red certificate
    return ⟨claim.Holds, capacityInWords claim,
      (Pebbling.checkCapacity named.names claim certificate <| optional · "lower")⟩
  | "replay" =>
    let named ← field certificate "problem" gameInContext
    let claim ← replayClaim named certificate
    return ⟨claim.Holds, replayInWords named.scale claim, Pebbling.checkReplay named.names claim certificate⟩
  | question => uncovered s!"the question '{question}'"

/-- The claim of a certificate, in words, if the evidence proves it. -/
def check (certificate evidence : Json) : Outcome String := do
  let claim ← readClaim certificate
  let _ ← claim.check evidence
  return claim.words

/-- **Soundness.** If the checker accepts, then the certificate has a claim, and it is true. -/
theorem check_sound {certificate evidence : Json} {words : String} (accepted : check certificate evidence = .ok words) :
    ∃ claim, readClaim certificate = .ok claim ∧ claim.holds := by
  cases read : readClaim certificate with
  | error _ => simp [check, read, bind, Except.bind] at accepted
  | ok claim =>
    cases checked : claim.check evidence with
    | error _ => simp [check, read, checked, bind, Except.bind] at accepted
    | ok proof => exact ⟨claim, rfl, proof.down⟩

end Verify

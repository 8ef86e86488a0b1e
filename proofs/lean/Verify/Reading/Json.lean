import Lean.Data.Json.Basic
import Verify.Checked

/-! # Values in a JSON document, as a certificate writes them -/

namespace Verify.Reading
open Lean (Json)

/-- The value under a key, unless it is absent or null. -/
def optional (json : Json) (key : String) : Option Json :=
  match json.getObjVal? key with
  | .ok .null | .error _ => none
  | .ok value => some value

/-- Read the value under a key. A rejection names the key. -/
def field {α : Type} (json : Json) (key : String) (read : Json → Outcome α) : Outcome α :=
  match json.getObjVal? key with
  | .error _ => reject s!"'{key}' is missing"
  | .ok value => (read value).mapError fun
    | .rejected reason => .rejected s!"'{key}': {reason}"
    | failure => failure

def nat (json : Json) : Outcome Nat := json.getNat?.mapError .rejected
def int (json : Json) : Outcome Int := json.getInt?.mapError .rejected
def bool (json : Json) : Outcome Bool := json.getBool?.mapError .rejected
def text (json : Json) : Outcome String := json.getStr?.mapError .rejected

def array {α : Type} (read : Json → Outcome α) (json : Json) : Outcome (Array α) := do
  (← json.getArr?.mapError .rejected).mapM read

def list {α : Type} (read : Json → Outcome α) (json : Json) : Outcome (List α) := Array.toList <$> array read json

def nullable {α : Type} (read : Json → Outcome α) : Json → Outcome (Option α)
  | .null => pure none
  | json => some <$> read json

def keys (json : Json) : Outcome (List String) := (·.keys) <$> json.getObj?.mapError .rejected

/-- Refuse an object with any other key, as that might change the question. -/
def knownKeys (json : Json) (known : List String) : Outcome Unit := do
  for key in ← keys json do
    unless known.contains key do uncovered s!"the key '{key}'"

/-- Text such as "3" or "7/4". -/
def fraction (json : Json) : Outcome Rat := do
  match (← text json).splitOn "/" |>.map String.toNat? with
  | [some whole] => pure whole
  | [some above, some (below + 1)] => pure (mkRat above (below + 1))
  | _ => reject "a fraction is malformed"

end Verify.Reading

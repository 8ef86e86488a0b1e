import Std.Data.HashMap.Basic
import Verify.Definitions
import Verify.Reading.Json

/-!
# The interface of a certificate, with its start and its runs

Variables are numbered in the order of their list, or of "order" if they are a mapping, and values in the order of
theirs. States are numbered as in `proof.states`, which has to name each once.

All readings that are marked "unlisted" get one number, just past the variable's values. No claim can tell them apart:
a state that has one breaks the law of write-back, and every record changes it.
-/

namespace Verify.Reading
open Lean (Json)

structure Variables where
  names : Array String
  /-- The values of each variable, or `none` if all are bits. -/
  values : Option (Array (Array Json))

/-- The place of each name, if none is repeated. -/
def places (names : Array String) : Outcome (Std.HashMap String Nat) := do
  let index := Std.HashMap.ofList names.toList.zipIdx
  if index.size = names.size then pure index else reject "a name is repeated"

/-- Their number, or their names, or a mapping from names to values. -/
def variables (model : Json) : Outcome Variables := do
  match ← field model "variables" pure with
  | .num m =>
    let m ← nat (.num m)
    if m > 64 then reject "there are too many variables"
    return ⟨(Array.range m).map fun i => toString (i + 1), none⟩
  | .arr names => return ⟨← names.mapM text, none⟩
  | mapping =>
    let names ← field model "order" (array text)
    if (← keys mapping).length ≠ names.size then reject "'order' is of other variables"
    let values ← names.mapM (field mapping · (array pure))
    if values.any fun listed => listed.toList.eraseDups.length < listed.size then
      uncovered "values that it cannot tell apart, such as 0.0 and -0.0"
    return ⟨names, values⟩

/-- A value for each variable: bits in one text, or a list. -/
def Variables.label (variables : Variables) (json : Json) : Outcome (Array Nat) := do
  let m := variables.names.size
  match variables.values with
  | none =>
    let bits := (← text json).toList.toArray
    if bits.size ≠ m then reject "a label has too few bits, or too many"
    bits.mapM fun | '0' => pure 0 | '1' => pure 1 | _ => reject "a label is not of bits"
  | some values =>
    let cells ← array pure json
    if cells.size ≠ m then reject "a label has too few values, or too many"
    (values.zip cells).mapM fun (listed, cell) =>
      match listed.idxOf? cell, optional cell "unlisted" with
      | some a, _ => pure a
      | none, some _ => pure listed.size
      | none, none => reject "a label holds an unknown value"

/-- An interface, how it is sampled, and the names by which the certificate speaks of it. -/
structure Model where
  interface : Interface
  start : Nat → Rat
  runs : Interface.Runs
  states : Array String
  variables : Variables

def runs (problem : Json) : Outcome Interface.Runs :=
  match optional problem "run_mean", optional problem "run_length" with
  | some mean, none => .mean <$> fraction mean
  | none, some length => .length <$> nat length
  | _, _ => reject "the problem needs a run mean or a run length"

/-- `options` are the further keys that the problem may have. -/
def model (certificate : Json) (options : List String) : Outcome Model := do
  let problem ← field certificate "problem" pure
  knownKeys problem (["question", "interface", "run_mean", "run_length"] ++ options)
  let model ← field problem "interface" pure
  knownKeys model ["variables", "order", "states", "start"]
  let variables ← variables model
  let _ ← places variables.names
  let sizes := (variables.values.map (·.map Array.size)).getD (variables.names.map fun _ => 2)

  let states ← field certificate "proof" (field · "states" (array text))
  let index ← places states
  let state (name : String) : Outcome Nat := index[name]?.elim (reject s!"the state '{name}' is unknown") pure
  let table ← field model "states" pure
  if (← keys table).length ≠ states.size then reject "the states are not listed once each"
  let rows ← states.mapM fun name => field table name fun row => do
    knownKeys row ["reads", "writes"]
    let writes ← field row "writes" (array (array (text · >>= state)))
    if writes.map Array.size ≠ sizes then reject "a row is uneven"
    return (← field row "reads" variables.label, writes)
  let (reads, writes) := rows.unzip

  let masses ← field model "start" pure
  let mut start : Array Rat := Array.replicate states.size 0
  for name in ← keys masses do start := start.set! (← state name) (← field masses name fraction)
  let interface : Interface :=
    { n := states.size, m := sizes.size, k := (sizes[·]!), get := fun i x => reads[x]![i]!,
      set := fun i a x => writes[x]![i]![a]! }
  return ⟨interface, (start[·]!), ← runs problem, states, variables⟩

end Verify.Reading

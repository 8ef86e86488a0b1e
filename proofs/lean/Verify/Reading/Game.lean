import Std.Data.HashMap.Basic
import Verify.Definitions
import Verify.Reading.Json

/-!
# The game of a certificate

Nodes are numbered by their places in the list `nodes`. Costs may be fractions, and those of a `Game` are whole. So all
costs and all calls are multiplied by the `scale`, the least common denominator of the costs.
-/

namespace Verify.Reading
open Lean (Json)

/-- The number of each node's name. -/
abbrev Names := Std.HashMap String Nat

structure NamedGame where
  game : Game
  names : Names
  scale : Nat

def node (names : Names) (json : Json) : Outcome Nat := do
  let name ← text json
  let some v := names[name]? | reject s!"there is no node '{name}'"
  return v

/-- A whole number, or text such as "7/4". -/
def amount : Json → Outcome Rat
  | json@(.str _) => fraction json
  | json => return (← nat json)

def inputs (json : Json) : Outcome Inputs := do
  match ← text json with
  | "memory" => pure .memory
  | "stream" => pure .stream
  | "free" => pure .free
  | _ => reject "the input mode is unknown"

/-- The game with this context. A `price` and `prices` only put a value on costs, and are no part of any claim. -/
def game (context : Nat) (problem : Json) : Outcome NamedGame := do
  knownKeys problem
    ["question", "dag", "context", "memory", "inputs", "recompute", "sliding", "weighted", "price", "prices"]
  let dag ← field problem "dag" pure
  knownKeys dag ["nodes", "edges", "sizes", "costs"]
  let nodes ← field dag "nodes" (array text)
  let names : Names := .ofList nodes.toList.zipIdx
  unless 0 < nodes.size ∧ names.size = nodes.size do reject "the DAG has no node, or repeats one"

  let mut listed : Array (List Nat) := .replicate nodes.size []
  for edge in ← field dag "edges" (array (list (node names))) do
    let [u, v] := edge | reject "an edge is no pair"
    listed := listed.modify v (u :: ·)
  let parents := listed.map (·.mergeSort.eraseReps)

  let weighted ← (optional problem "weighted").elim (pure false) bool
  let weights {α : Type} (key : String) (read : Json → Outcome α) (one : α) : Outcome (Array α) :=
    if weighted then field dag key fun json => nodes.mapM (field json · read) else pure (nodes.map fun _ => one)
  let sizes ← weights "sizes" nat 1
  let stated ← weights "costs" amount 1
  let scale := stated.foldl (Nat.lcm · ·.den) 1
  let costs := stated.map fun (cost : Rat) => (cost * scale).num.toNat

  let game : Game := {
    n := nodes.size, parents := (parents.getD · []), size := (sizes.getD · 0), cost := (costs.getD · 0), context
    memory := ← field problem "memory" (nullable nat)
    inputs := ← field problem "inputs" inputs
    recompute := ← field problem "recompute" bool
    sliding := ← field problem "sliding" bool }
  return { game, names, scale }

def gameInContext (problem : Json) : Outcome NamedGame := do game (← field problem "context" nat) problem

def move (names : Names) (json : Json) : Outcome Move := do
  let v ← field json "node" (node names)
  match ← field json "op" text, ← (optional json "over").mapM (node names) with
  | "compute", none => pure (.compute v)
  | "compute", some over => pure (.slide v over)
  | "input", none => pure (.input v)
  | "emit", none => pure (.emit v)
  | "load", none => pure (.load v)
  | "store", none => pure (.store v)
  | "evict", none => pure (.evict v)
  | "delete", none => pure (.delete v)
  | _, _ => reject "a move is of no known kind"

end Verify.Reading

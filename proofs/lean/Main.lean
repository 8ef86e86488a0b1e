import Lean.Data.Json.Parser
import Verify.Checker

/-!
# The command

    checker CERTIFICATE [EVIDENCE]

Both are JSON files. The evidence is the certificate's own `proof`, unless it is given apart.
It prints the claim and exits 0, or says what is false and exits 1, or names what is not covered and exits 3.
-/

open Lean (Json)
open Verify

def readJson (path : String) : IO Json := do IO.ofExcept (Json.parse (← IO.FS.readFile path))

def judge (certificate : Json) (evidence : Json) : IO UInt32 :=
  match check certificate evidence with
  | .ok claim => IO.println claim *> pure 0
  | .error (.rejected reason) => IO.println reason *> pure 1
  | .error (.uncovered kind) => IO.println kind *> pure 3

def run : List String → IO UInt32
  | [path] => do
    let certificate ← readJson path
    judge certificate (certificate.getObjValD "proof")
  | [path, evidence] => do judge (← readJson path) (← readJson evidence)
  | _ => throw (.userError "usage: checker CERTIFICATE [EVIDENCE]")

def main (arguments : List String) : IO UInt32 :=
  tryCatch (run arguments) fun error => IO.eprintln error *> pure 2

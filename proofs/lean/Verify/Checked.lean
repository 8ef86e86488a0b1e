/-!
# Checks that carry their proofs

A check of a proposition `P` has the type `Checked P`. It can succeed only by returning a proof of `P`, so Lean's kernel
confirms that a check is sound when it confirms its type. Proofs are erased from the compiled program.

For example, `require (2 ≤ n) "too few"` fails with that reason, or gives `⟨h⟩` with `h : 2 ≤ n`.
-/

namespace Verify

inductive Failure where
  /-- Something is false or malformed. -/
  | rejected (reason : String)
  /-- This kind of question or proof has no verified check. -/
  | uncovered (reason : String)

abbrev Outcome := Except Failure

-- A notation, as `do` would take an abbreviation for the monad.
notation "Checked " P:max => Outcome (PLift P)

def reject {α : Type} (reason : String) : Outcome α := throw (.rejected reason)

def uncovered {α : Type} (reason : String) : Outcome α := throw (.uncovered reason)

@[macro_inline] def require (P : Prop) [Decidable P] (reason : String) : Checked P :=
  if h : P then pure ⟨h⟩ else reject reason

/-- Check each item of a list, and stop at the first failure. -/
@[specialize] def checkEach {α : Type} {P : α → Prop} (items : List α) (check : ∀ a, Checked (P a)) :
    Checked (∀ a ∈ items, P a) :=
  go items id
where
  @[specialize] go {Q : Prop} (rest : List α) (finish : (∀ a ∈ rest, P a) → Q) : Checked Q :=
    match rest, finish with
    | [], finish => pure ⟨finish (by simp)⟩
    | a :: rest, finish =>
      match check a with
      | .ok ⟨h⟩ => go rest fun others => finish (List.forall_mem_cons.2 ⟨h, others⟩)
      | .error failure => .error failure

/-- Check each number below `n`. -/
@[inline] def checkBelow {P : Nat → Prop} (n : Nat) (check : ∀ i, Checked (P i)) : Checked (∀ i < n, P i) := do
  let ⟨h⟩ ← checkEach (List.range n) check
  return ⟨fun i below => h i (List.mem_range.2 below)⟩

end Verify

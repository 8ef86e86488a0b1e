import Verify.Distance.Cuts

/-!
# Trees of cores

A tree splits the candidates into cases, by entries that they keep or change. A case is closed by a weighted sum of cuts
and budgets that none of its candidates can satisfy. A sum that can be satisfied may still fix entries, if their other
value would lose more than its slack. The steps are those of the Python package's `checker/interfaces/tree.py`.

Say that two entries are a core, and each weighs 3 in a budget with a cap of 2. Three times the cut says that the
changed ones weigh at least 3, and the budget says that they weigh at most 2. So there is no candidate.
-/

namespace Verify.Distance
open Lean (Json)
open Reading

variable {T : Table} {B : Budgets} {C : Candidate T}

/-- For each entry, the weight of the conditions that fail if it is changed, and of those that fail if it is kept. -/
abbrev Gains := Std.HashMap Nat (Nat × Nat)

namespace Gains

def gain (gains : Gains) (e : Nat) (changed : Bool) : Nat :=
  let both := gains.getD e (0, 0)
  if changed then both.1 else both.2

def add (weight : Nat) (gains : Gains) (c : Condition) : Gains :=
  gains.alter c.entry fun both =>
    let both := both.getD (0, 0)
    some (if c.changed then (both.1, both.2 + weight) else (both.1 + weight, both.2))

/-- The candidate gains at least `least` in all. -/
def Reach (gains : Gains) (C : Candidate T) (least : Nat) : Prop :=
  ∀ keys : List Nat, (∀ e ∈ gains, e ∈ keys) → least ≤ sumOver keys fun e => gains.gain e (C.changes e)

variable {gains : Gains} {least weight : Nat}

theorem gain_add {c : Condition} {e : Nat} {changed : Bool} : (gains.add weight c).gain e changed =
    gains.gain e changed + if c.entry = e ∧ changed ≠ c.changed then weight else 0 := by
  simp only [gain, add, Std.HashMap.getD_alter, ← Std.HashMap.getD_eq_getD_getElem?]
  by_cases same : c.entry = e <;> cases changed <;> cases c.changed <;> simp [same]

theorem Reach.add (h : gains.Reach C least) (c : Condition) :
    (gains.add weight c).Reach C (least + if C.fails c then weight else 0) := fun keys within => by
  have within e (he : c.entry = e ∨ e ∈ gains) : e ∈ keys := within e <| by
    by_cases same : c.entry = e <;> simp_all [Gains.add, Std.HashMap.mem_alter]
  have before := h keys fun e he => within e (.inr he)
  have := sumOver_gap (f := fun e => gains.gain e (C.changes e))
    (g := fun e => (gains.add weight c).gain e (C.changes e))
    (fun e _ => gain_add ▸ Nat.le_add_right ..) (within _ (.inl rfl))
  rw [gain_add, Nat.add_sub_cancel_left] at this
  exact Nat.le_trans (Nat.add_le_add before (by simp [Candidate.fails])) this

theorem Reach.addAll (h : gains.Reach C least) (conditions : List Condition) :
    (conditions.foldl (Gains.add weight) gains).Reach C (least + weight * conditions.countP C.fails) := by
  induction conditions generalizing gains least with
  | nil => exact h
  | cons c rest ih =>
    refine cast (congrArg _ ?_) (ih (h.add c))
    rw [List.countP_cons, Nat.mul_add]; split <;> omega

def addCuts (gains : Gains) (cuts : List (Cut T B × Nat)) : Gains :=
  cuts.foldl (fun gains (cut, weight) => cut.conditions.foldl (add weight) gains) gains

theorem Reach.addCuts (h : gains.Reach C least) (allowed : B.Allow C) (cuts : List (Cut T B × Nat)) :
    (gains.addCuts cuts).Reach C (least + sumOver cuts fun cut => cut.2 * cut.1.failing) := by
  induction cuts generalizing gains least with
  | nil => exact h
  | cons cut rest ih =>
    refine fun keys within => Nat.le_trans ?_ (ih (h.addAll cut.1.conditions) keys within)
    have := Nat.mul_le_mul_left cut.2 (cut.1.holds C allowed)
    rw [sumOver_cons]; omega

end Gains

/-- Whether each of some entries is changed. -/
abbrev Case := Std.HashMap Nat Bool

namespace Case

def Has (case : Case) (C : Candidate T) : Prop := ∀ e changed, case[e]? = some changed → C.changes e = changed

def changed (case : Case) : List Nat := case.keys.filter (case[·]? = some true)

theorem Has.insert {case : Case} (h : case.Has C) {e : Nat} {changed : Bool} (holds : C.changes e = changed) :
    Has (case.insert e changed) C := fun other value found => by
  rw [Std.HashMap.getElem?_insert] at found
  split at found
  · cases found; rwa [← eq_of_beq ‹(e == other) = true›]
  · exact h _ _ found

/-- The greatest value that the case allows an entry. -/
@[inline] def best (case : Case) (e : Nat) (value : Bool → Nat) : Nat :=
  match case[e]? with
  | some changed => value changed
  | none => max (value true) (value false)

theorem Has.le_best {case : Case} (h : case.Has C) (e : Nat) (value : Bool → Nat) :
    value (C.changes e) ≤ case.best e value := by
  unfold best; split
  · rw [h e _ ‹_›]; exact Nat.le_refl _
  · cases C.changes e <;> omega

end Case

/-- What a tree refutes: a `property` of candidates, which implies that two kinds of budgets allow them.
The cuts may use `B`, and the sums use `budgets`. -/
structure Goal (T : Table) (B : Budgets) where
  property : Candidate T → Prop
  budgets : Budgets
  allowed : ∀ C, property C → B.Allow C ∧ budgets.Allow C
  /-- The factor on the weight of each cut. -/
  scale : Nat
  /-- How a case is closed by a step that says what it "reaches". -/
  reaches : Json → (case : Case) → Checked (∀ C, property C → ¬ case.Has C)

namespace Goal
variable (goal : Goal T B)

/-- Add up cuts and budgets. Either the case is empty, or `implied` is not, and all its conditions are met there. -/
def checkSum (case : Case) (cuts : List (Cut T B × Nat)) (multipliers : Array Nat) (implied : List Condition) :
    Checked (∀ C, goal.property C → case.Has C → implied ≠ [] ∧ ∀ c ∈ implied, C.changes c.entry = c.changed) := do
  -- An entry that no cut names can matter only by what it costs.
  let named : Gains := (case.changed ++ implied.map (·.entry)).foldl (·.insert · (0, 0)) ∅
  let gains := named.addCuts cuts
  let cost e := sumOver (T.members e) (goal.budgets.cost multipliers)
  -- To stay in the whole numbers, a kept entry gains the cost that it saves.
  let value (e cost : Nat) (changed : Bool) := goal.scale * gains.gain e changed + if changed then 0 else cost
  let terms := gains.keys.map fun e => let cost := cost e; (case.best e (value e cost), cost)
  let most := sumOver terms (·.1) + goal.budgets.most multipliers
  let least := goal.scale * sumOver cuts (fun cut => cut.2 * cut.1.failing) + sumOver terms (·.2)
  let loss (c : Condition) := let value := value c.entry (cost c.entry); case.best c.entry value - value !c.changed
  let ⟨closes⟩ ← require (implied = [] → most < least) "a step does not close its case"
  let ⟨forces⟩ ← require (∀ c ∈ implied, c.entry ∈ gains ∧ most < least + loss c)
    "a step does not force what it implies"
  return ⟨fun C property has => by
    have ⟨allowed, budgeted⟩ := goal.allowed C property
    have gained := Nat.mul_le_mul_left goal.scale <|
      Gains.Reach.addCuts (gains := named) (least := 0) (fun _ _ => Nat.zero_le _) allowed cuts gains.keys
        fun _ => Std.HashMap.mem_keys.2
    have paid : sumOver gains.keys (fun e => if C.changes e then cost e else 0) ≤ goal.budgets.most multipliers :=
      Nat.le_trans (T.members_le_total gains.nodup_keys _) (budgeted.total_cost_le multipliers)
    have sum : sumOver gains.keys (fun e => value e (cost e) (C.changes e)) +
        sumOver gains.keys (fun e => if C.changes e then cost e else 0) =
        goal.scale * sumOver gains.keys (fun e => gains.gain e (C.changes e)) + sumOver gains.keys cost := by
      rw [← sumOver_mul, ← sumOver_add, ← sumOver_add]
      exact sumOver_congr fun e _ => by simp only [value]; split <;> omega
    have reached : least ≤
        sumOver gains.keys (fun e => value e (cost e) (C.changes e)) + goal.budgets.most multipliers := by
      rw [Nat.zero_add] at gained
      exact Nat.le_trans (Nat.add_le_add gained (Nat.le_of_eq sumOver_map)) (sum ▸ Nat.add_le_add_left paid _)
    have top : most = sumOver gains.keys (fun e => case.best e (value e (cost e))) + goal.budgets.most multipliers :=
      congrArg (· + _) sumOver_map
    have bound : ∀ e ∈ gains.keys, value e (cost e) (C.changes e) ≤ case.best e (value e (cost e)) :=
      fun e _ => has.le_best e _
    refine ⟨fun none => ?_, fun c hc => Classical.byContradiction fun differs => ?_⟩
    · have := closes none; have := sumOver_mono bound; omega
    · have ⟨named, forced⟩ := forces c hc
      have := sumOver_gap bound (Std.HashMap.mem_keys.2 named)
      rw [Bool.eq_not.2 differs] at this
      simp only [loss] at forced; omega⟩

/-- Cases that hold every candidate with the property. -/
abbrev Open := { cases : List Case // ∀ C, goal.property C → ∃ case ∈ cases, case.Has C }

/-- Apply a step to the first open case. -/
def advance (cuts : Array (Cut T B)) (cases : goal.Open) (step : Json) : Outcome goal.Open :=
  match cases with
  | ⟨[], _⟩ => reject "steps follow the end of the proof"
  | ⟨case :: others, cover⟩ => do
    have replace (finer : List Case) (h : ∀ C, goal.property C → case.Has C → ∃ case ∈ finer, case.Has C) :
        ∀ C, goal.property C → ∃ case ∈ finer ++ others, case.Has C := fun C property => by
      have ⟨holder, member, has⟩ := cover C property
      obtain rfl | member := List.mem_cons.1 member
      · exact (h C property has).imp fun _ => .imp_left (List.mem_append_left _)
      · exact ⟨holder, List.mem_append_right _ member, has⟩
    if let some entry := optional step "split" then
      let e := T.representative (← nat entry)
      return ⟨_, replace [case.insert e false, case.insert e true] fun C _ has =>
        ⟨case.insert e (C.changes e), by cases C.changes e <;> simp, has.insert rfl⟩⟩
    if let some reached := optional step "reaches" then
      let ⟨empty⟩ ← goal.reaches reached case
      return ⟨_, replace [] fun C property has => absurd has (empty C property)⟩
    let weighted ← field step "facts" <| list fun pair => do
      let #[number, weight] ← array nat pair | reject "a weighted cut is malformed"
      let some cut := cuts[number]? | reject "a cut is unknown"
      return (cut, weight)
    let implies := optional step "implies"
    let implied := (← implies.elim (pure []) (list readCondition)).map (·.represented T)
    if implies.isSome ∧ implied = [] then return ⟨_, cover⟩
    let ⟨follows⟩ ← goal.checkSum case weighted (← field step "budgets" (array nat)) implied
    if none : implied = [] then return ⟨_, replace [] fun C property has => absurd none (follows C property has).1⟩
    return ⟨_, replace [implied.foldl (fun case c => case.insert c.entry c.changed) case] fun C property has =>
      ⟨_, List.mem_singleton_self _, List.foldlRecOn (motive := (Case.Has · C)) implied _ has fun _ has' c hc =>
        has'.insert ((follows C property has).2 c hc)⟩⟩

/-- Replay the steps, which list the tree depth first, each kept case before its changed one. -/
def checkTree (proof : Json) : Checked (∀ C, ¬ goal.property C) := do
  let cuts ← field proof "facts" <| array fun json => Cut.represented <$> readCut T B json
  let all : goal.Open := ⟨[∅], fun _ _ => ⟨∅, by simp [Case.Has]⟩⟩
  match ← field proof "steps" fun steps => do (← array pure steps).foldlM (goal.advance cuts) all with
  | ⟨[], cover⟩ => return ⟨fun C property => by simpa using cover C property⟩
  | _ => reject "the proof leaves a case open"

end Goal

def refuteByTree (T : Table) (B : Budgets) (scale : Nat) (proof : Json) : Checked (∀ C : Candidate T, ¬ B.Allow C) :=
  Goal.checkTree ⟨B.Allow, B, fun _ h => ⟨h, h⟩, scale, fun _ _ => reject "the proof leaves a case open"⟩ proof

end Verify.Distance

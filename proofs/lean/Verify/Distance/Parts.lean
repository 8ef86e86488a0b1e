import Verify.Distance.Tree

/-!
# Lower bounds from parts of the table

A candidate's *load* on a set of states lists the weight that it changes there in each column, and before those its
cost: their sum, weighted by "prices". For each part, a tree shows that a candidate costs more than a limit there, or
has at least one of some listed loads. The other parts cost too much for the former. So it is enough that no sum of one
listed load from each part is within the cap. The Python package's `checker/interfaces/parts.py` says more.

For example, let three parts each list (2, 0) and (0, 2). No sum of those is within a cap of 3 in both columns.
-/

namespace Verify.Distance
open Lean (Json)
open Reading

/-- What each room leaves once one of the `extras` is put into it, if that fits. All have `width` numbers. -/
def leftover (width : Nat) (rooms extras : List (Array Nat)) : List (Array Nat) :=
  let empty : Std.HashSet (Array Nat) := ∅
  Std.HashSet.toList <| rooms.foldl (init := empty) fun found room => found.insertMany <| extras.filterMap fun extra =>
    if ∀ c < width, extra.getD c 0 ≤ room.getD c 0 then some (tabulate width fun c => room.getD c 0 - extra.getD c 0)
    else none

theorem mem_leftover {width : Nat} {rooms extras : List (Array Nat)} {room extra : Array Nat} (hroom : room ∈ rooms)
    (hextra : extra ∈ extras) (fits : ∀ c < width, extra.getD c 0 ≤ room.getD c 0) :
    (tabulate width fun c => room.getD c 0 - extra.getD c 0) ∈ leftover width rooms extras := by
  obtain ⟨before, after, rfl⟩ := List.append_of_mem hroom
  rw [leftover, Std.HashSet.mem_toList, List.foldl_append, List.foldl_cons]
  refine List.foldlRecOn (motive := fun found : Std.HashSet _ => _ ∈ found) after _ ?_
    fun _ found _ _ => Std.HashSet.mem_insertMany_list.2 (.inl found)
  exact Std.HashSet.mem_insertMany_list.2 <| .inr <| List.contains_iff_mem.2 <|
    List.mem_filterMap.2 ⟨extra, hextra, if_pos fits⟩

theorem leftover_ne_nil {α : Type} {width : Nat} {parts : List α} {extras : α → List (Array Nat)}
    (excess : α → Nat → Nat) (listed : ∀ p ∈ parts, ∃ extra ∈ extras p, ∀ c < width, extra.getD c 0 ≤ excess p c)
    {rooms : List (Array Nat)} {room : Array Nat} (hroom : room ∈ rooms)
    (fits : ∀ c < width, sumOver parts (excess · c) ≤ room.getD c 0) :
    parts.foldl (fun rooms p => leftover width rooms (extras p)) rooms ≠ [] := by
  induction parts generalizing rooms room with
  | nil => exact List.ne_nil_of_mem hroom
  | cons p rest ih =>
    have ⟨⟨extra, hextra, below⟩, others⟩ := List.forall_mem_cons.1 listed
    simp only [sumOver_cons] at fits
    refine ih others (mem_leftover hroom hextra fun c hc => ?_) fun c hc => ?_
    all_goals have := below c hc; have := fits c hc
    · omega
    · rw [getD_tabulate hc]; omega

/-- The least of `start` and of number `c` in each load. -/
def lowest (loads : List (Array Nat)) (c start : Nat) : Nat :=
  loads.foldl (fun low load => min low (load.getD c 0)) start

theorem lowest_le (loads : List (Array Nat)) (c start : Nat) :
    lowest loads c start ≤ start ∧ ∀ load ∈ loads, lowest loads c start ≤ load.getD c 0 := by
  induction loads generalizing start with
  | nil => exact ⟨Nat.le_refl _, nofun⟩
  | cons load rest ih =>
    have ⟨first, others⟩ := ih (min start (load.getD c 0))
    exact ⟨Nat.le_trans first (Nat.min_le_left ..),
      List.forall_mem_cons.2 ⟨Nat.le_trans first (Nat.min_le_right ..), others⟩⟩

variable (T : Table) (B : Budgets)

/-- `use p c e` is what changing entry `e` adds to number `c` of the load on part `p`. -/
structure Part (use : Nat → Nat → Nat → Nat) where
  (index limit : Nat)
  loads : List (Array Nat)
  holds : ∀ C : Candidate T, B.Allow C → C.total (use index 0) ≤ limit →
    ∃ load ∈ loads, ∀ c < T.width + 1, load.getD c 0 ≤ C.total (use index c)

def readPart (use : Nat → Nat → Nat → Nat) (prices : Array Nat) (scale index : Nat) (json : Json) :
    Outcome (Part T B use) := do
  let limit ← field json "limit" nat
  let loads := (← field json "loads" (array (array nat))).map fun load =>
    #[(load.zipWith (· * ·) prices).sum] ++ load
  let Reaches (C : Candidate T) := ∃ load ∈ loads.toList, ∀ c < T.width + 1, load.getD c 0 ≤ C.total (use index c)
  let goal : Goal T B := {
    property C := B.Allow C ∧ C.total (use index 0) ≤ limit ∧ ¬ Reaches C
    budgets := ⟨fun _ => 0, use index 0, limit⟩
    allowed C h := ⟨h.1, fun b => Nat.le_trans (C.total_mono fun e => by unfold Budgets.charge; split <;> simp) h.2.1⟩
    scale
    reaches number case := do
      let number ← nat number
      let ⟨listed⟩ ← require (number < loads.size) "a case reaches no listed load"
      let changed := case.changed.map T.members
      let ⟨reached⟩ ← require (∀ c < T.width + 1, loads[number].getD c 0 ≤ sumOver changed (sumOver · (use index c)))
        "a case does not reach its load"
      return ⟨fun C h has => h.2.2 ⟨loads[number], by simp, fun c hc => Nat.le_trans (reached c hc) <| by
        refine Nat.le_trans ?_ (T.members_le_total (firsts := case.changed) (case.nodup_keys.filter _) _)
        rw [sumOver_map]
        exact sumOver_mono fun e he => by simp [has e true (of_decide_eq_true (List.mem_filter.1 he).2)]⟩⟩ }
  let ⟨refuted⟩ ← goal.checkTree json
  return ⟨index, limit, loads.toList, fun C allowed cheap =>
    Classical.byContradiction fun none => refuted C ⟨allowed, cheap, none⟩⟩

/-- Show that the parts' loads cannot sum to within the `caps`. -/
def checkSums {use : Nat → Nat → Nat → Nat} (parts : List (Part T B use)) (caps : Nat → Nat) :
    Checked (∀ C : Candidate T, B.Allow C → ¬ ∀ c, sumOver parts (fun p => C.total (use p.index c)) ≤ caps c) := do
  let width := T.width + 1
  let least (p : Part T B use) (c : Nat) := lowest p.loads c (p.limit + 1)
  let lows := tabulate width fun c => sumOver parts (least · c)
  let ⟨limits⟩ ← require (∀ p ∈ parts, least p 0 + caps 0 ≤ p.limit + lows.getD 0 0) "a limit is too low"
  let extras (p : Part T B use) :=
    let low := tabulate width (least p)
    p.loads.map fun load => tabulate width fun c => load.getD c 0 - low.getD c 0
  let room := tabulate width fun c => caps c - lows.getD c 0
  let ⟨empty⟩ ← require ((∀ c < width, lows.getD c 0 ≤ caps c) →
      parts.foldl (fun rooms p => leftover width rooms (extras p)) [room] = [])
    "some loads of the parts fit under the cap"
  return ⟨fun C allowed within => by
    have low {c} (hc : c < width) : lows.getD c 0 = sumOver parts (least · c) := getD_tabulate hc
    have costs : ∀ p ∈ parts, least p 0 ≤ C.total (use p.index 0) := fun p _ => by
      have ⟨start, each⟩ := lowest_le p.loads 0 (p.limit + 1)
      by_cases cheap : C.total (use p.index 0) ≤ p.limit
      · have ⟨load, member, reached⟩ := p.holds C allowed cheap
        exact Nat.le_trans (each load member) (reached 0 (Nat.succ_pos _))
      · exact Nat.le_trans start (by omega)
    have reaches p (hp : p ∈ parts) := p.holds C allowed <| by
      have := sumOver_gap costs hp; have := limits p hp; have := within 0; have := low (Nat.succ_pos _)
      omega
    have split {c} (hc : c < width) :
        sumOver parts (fun p => C.total (use p.index c) - least p c) + lows.getD c 0 ≤ caps c := by
      rw [low hc, ← sumOver_add]
      refine Nat.le_trans (sumOver_mono fun p hp => Nat.le_of_eq (Nat.sub_add_cancel ?_)) (within c)
      have ⟨load, member, reached⟩ := reaches p hp
      exact Nat.le_trans ((lowest_le ..).2 load member) (reached c hc)
    refine leftover_ne_nil (fun p c => C.total (use p.index c) - least p c) (fun p hp => ?_) (List.mem_singleton_self _)
      (fun c hc => ?_) (empty fun c hc => Nat.le_trans (Nat.le_add_left ..) (split hc))
    · have ⟨load, member, reached⟩ := reaches p hp
      refine ⟨_, List.mem_map_of_mem member, fun c hc => ?_⟩
      rw [getD_tabulate hc, getD_tabulate hc]; exact Nat.sub_le_sub_right (reached c hc) _
    · rw [getD_tabulate hc]; exact Nat.le_sub_of_add_le (split hc)⟩

def refuteByParts (scale : Nat) (proof : Json) : Checked (∀ C : Candidate T, ¬ B.Allow C) := do
  let prices ← field proof "prices" (array nat)
  let listed := (← field proof "parts" (list pure)).zipIdx
  let mut owners : Std.HashMap Nat Nat := ∅
  for (json, index) in listed do
    for x in ← field json "states" (list nat) do owners := owners.insert x index
  let owner e := owners.getD (e / T.width) listed.length
  let rate (c e : Nat) := if c = 0 then B.cost prices e else B.charge (c - 1) e
  let parts ← listed.mapM fun (json, index) =>
    readPart T B (fun p c e => if owner e = p then rate c e else 0) prices scale index json
  let ⟨numbered⟩ ← require (parts.map (·.index) = List.range parts.length) "the parts are not numbered"
  let most := B.most prices
  let ⟨refuted⟩ ← checkSums T B parts fun c => if c = 0 then most else B.cap
  return ⟨fun C allowed => refuted C allowed fun c => by
    rw [← sumOver_map (h := fun p : Part T B _ => p.index)
      (f := fun p => C.total fun e => if owner e = p then rate c e else 0), numbered, ← C.total_sumOver]
    refine Nat.le_trans (C.total_mono (g := rate c) fun e => by rw [sumOver_single]; split <;> simp) ?_
    simp only [rate]; split
    · exact allowed.total_cost_le prices
    · exact allowed _⟩

end Verify.Distance

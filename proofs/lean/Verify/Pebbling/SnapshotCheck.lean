import Verify.Pebbling.Evidence
import Verify.Pebbling.Snapshots

/-!
# The proof by `snapshots`

Its inequality bounds the price of the extra moves. If nothing is computed twice, those are transfers, which come in
multiples of the greatest common divisor of the sizes. Otherwise the inequality is a line, and the claimed points are
a staircase: a game that is above none of them lies under one of the corners between them.
-/

namespace Verify.Pebbling
open Lean (Json)
open Reading
variable {G : Game}

def readMoment (json : Json) : Outcome Moment := do
  let path (row : Json) : Outcome Path := do
    let .ofNat amount :: marks ← list int row | reject "a path has no amount"
    return .through amount marks
  return ⟨← field json "node" nat, ← field json "multiplier" nat, ← field json "paths" (list path)⟩

def checkMoments (D : Dag G) (moments : List Moment) : Checked (∀ m ∈ moments, Snapshots.IsMoment G m) := do
  let nodes := moments.map (·.node)
  let R := D.relatives nodes
  checkNumbered moments fun m k found => do
    have listed : nodes[k]? = some m.node := by simp [nodes, found]
    let ⟨computed⟩ ← require (m.node < G.n ∧ G.given m.node = false) "a moment is at a source"
    let ⟨paths⟩ ← checkEach (P := Snapshots.IsPath G m) m.paths fun path => do
      let ⟨crosses⟩ ← checkCrosses R m.node k listed path
      let ⟨sized⟩ ← require (0 < path.amount → 0 < G.size path.start) "a red value is overcharged"
      let ⟨stored⟩ ← require (∀ link ∈ path.links, link.store → G.start.blue link.tail = false)
        "the store of a source in memory is charged"
      return ⟨crosses, sized, stored⟩
    let ⟨within⟩ ← checkWithin (m.paths.flatMap Path.onValues) (m.price G) "a red value is overcharged"
    return ⟨computed, paths, within⟩

def readSnapshots (D : Dag G) (part : Json) : Outcome { S : Snapshots // S.Valid G } := do
  let spine ← field part "spine" (list nat)
  let ⟨path⟩ ← require (linked (Edge G · ·) spine) "the spine leaves the DAG"
  let call ← field part "call" (nullable nat)
  let transfer ← field part "transfer" nat
  let moments ← field part "moments" (list readMoment)
  let S : Snapshots := { call, transfer, moments, periods := D.periods spine }
  let ⟨valid⟩ ← checkMoments D moments
  let ⟨loads⟩ ← checkWithin (S.all (S.loads G)) (transfer * G.size ·) "a load is overcharged"
  let ⟨stores⟩ ← checkWithin (S.all (Snapshots.stores G)) (transfer * G.size ·) "a store is overcharged"
  let ⟨computes⟩ ← checkWithin (S.all (S.computes G)) (call.getD 0 * G.cost ·) "a compute is overcharged"
  return ⟨S, D.periods_fit (pairwise_reaches path), valid, loads, stores, computes⟩

/-- The greatest common divisor of the sizes. -/
def commonSize (G : Game) : Nat := (List.range G.n).foldr (fun v => Nat.gcd (G.size v)) 0

theorem commonSize_dvd {v : Nat} (below : v < G.n) : commonSize G ∣ G.size v := by
  have member := List.mem_range.2 below
  unfold commonSize
  generalize List.range G.n = nodes at member
  induction member with
  | head => exact Nat.gcd_dvd_left ..
  | tail _ _ ih => exact Nat.dvd_trans (Nat.gcd_dvd_right ..) ih

theorem Play.commonSize_dvd (P : Play G) : commonSize G ∣ P.extraTransfers :=
  Nat.dvd_add (dvd_total fun (_, _) member => Pebbling.commonSize_dvd (Enters.lt (.inr (P.mem_events.1 member).1)))
    (dvd_total fun (v, t) member => Pebbling.commonSize_dvd (lt_of_red ((P.rules t v).store (P.mem_events.1 member).1)))

/-- The most that an amount under a limit can cost. `none` stands for infinity. -/
def mostUnder (price : Nat) : Option Nat → Option Nat
  | some limit => some (price * (limit - 1))
  | none => if price = 0 then some 0 else none

theorem le_mostUnder {price amount most : Nat} {limit : Option Nat} (under : ∀ l ∈ limit, amount < l)
    (h : mostUnder price limit = some most) : price * amount ≤ most := by
  cases limit with
  | none => grind [mostUnder]
  | some l => exact Option.some.inj h ▸ Nat.mul_le_mul_left _ (Nat.le_sub_one_of_lt (under l rfl))

/-- Whatever is under both limits costs less than `extra`. -/
def isTooCheap (call transfer extra : Nat) (calls transfers : Option Nat) : Bool :=
  calls == some 0 || transfers == some 0 ||
    (mostUnder call calls).any fun a => (mostUnder transfer transfers).any fun b => a + b < extra

/-- Each corner of the staircase is too cheap, where the first is under `limit` transfers. -/
def isStaircase (call transfer extra : Nat) (limit : Option Nat) : Bound → Bool
  | [] => isTooCheap call transfer extra none limit
  | point :: rest => isTooCheap call transfer extra point.1 limit && isStaircase call transfer extra point.2 rest

theorem isAbove_of_isStaircase {call transfer extra c t : Nat} {limit : Option Nat} {points : Bound}
    (paid : extra ≤ call * c + transfer * t) (under : ∀ l ∈ limit, t < l)
    (h : isStaircase call transfer extra limit points) : IsAbove points (c, t) := by
  have corner {calls transfers : Option Nat} (hc : ∀ l ∈ calls, c < l) (ht : ∀ l ∈ transfers, t < l)
      (h : isTooCheap call transfer extra calls transfers) : False := by
    simp only [isTooCheap, Bool.or_eq_true, beq_iff_eq, Option.any_eq_true, decide_eq_true_eq] at h
    rcases h with (zero | zero) | ⟨a, ha, b, hb, _⟩
    · exact Nat.not_lt_zero _ (hc 0 zero)
    · exact Nat.not_lt_zero _ (ht 0 zero)
    · have := le_mostUnder hc ha
      have := le_mostUnder ht hb
      omega
  induction points generalizing limit with
  | nil => exact (corner (calls := none) (by simp) under h).elim
  | cons point rest ih =>
    obtain ⟨cheap, others⟩ := Bool.and_eq_true_iff.1 h
    have calls : point.1 ≤ c := Nat.le_of_not_lt fun lt => corner (by simpa using lt) under cheap
    by_cases transfers : point.2 ≤ t
    · exact ⟨point, by simp, calls, transfers⟩
    · exact (ih (by simpa using transfers) others).imp fun _ => And.imp_left (List.mem_cons_of_mem _)

def checkSnapshots (D : Dag G) (part : Json) : Outcome (Proved G) := do
  let ⟨S, valid⟩ ← readSnapshots D part
  match priced : S.call with
  | none =>
    let least := commonSize G * divideUp (S.extra G) (S.transfer * commonSize G)
    reachFloor part <| proveOnTop D (orAgain G [(0, least)]) fun P => isAbove_orAgain P fun once => by
      obtain ⟨steps, multiple⟩ := P.commonSize_dvd
      have paid := valid.extra_le P fun _ => once
      rw [multiple] at paid ⊢
      exact ⟨_, List.mem_singleton_self _, Nat.zero_le _,
        Nat.mul_le_mul_left _ (divideUp_le (by simpa [priced, Nat.mul_assoc] using paid))⟩
  | some call =>
    let calls := compulsoryCalls G
    let transfers := compulsoryTransfers D
    let points := (← readFloor part).map fun point => (point.1 - calls, point.2 - transfers)
    let ⟨reached⟩ ← require (isStaircase call S.transfer (S.extra G) none points)
      "the snapshots do not reach their bound"
    return proveOnTop D points fun P =>
      isAbove_of_isStaircase (by simpa [priced] using valid.extra_le P (by simp [priced])) (by simp) reached

end Verify.Pebbling

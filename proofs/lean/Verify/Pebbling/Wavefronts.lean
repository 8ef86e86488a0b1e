import Verify.Pebbling.Evidence
import Verify.Pebbling.Paths

/-!
# The proof by `wavefronts`

A wavefront is a node with paths across its moment. If nothing is computed twice, each path holds a value then, and
those that the context cannot take are stored and loaded. The paths of all wavefronts share out the size of each value,
so nothing is counted twice. Sources in memory have no share, as they need no store.

Five disjoint paths across one moment, with a context of 3, take 2 stores and 2 loads.
-/

namespace Verify.Pebbling
open Lean (Json)
open Reading
variable {G : Game}

structure Wavefront where
  node : Nat
  paths : List Path

/-- How much of a value the paths may take. -/
def share (G : Game) (v : Nat) : Nat := if G.start.blue v then 0 else G.size v

namespace Wavefront
variable (front : Wavefront)

def width : Nat := total front.paths Path.amount
def charges : List Charge := front.paths.flatMap Path.onValues

theorem due_le_room {charges : List Charge} (within : Within charges (share G)) (set : Nat → Bool) :
    due (eachOf G set) charges ≤ G.room set := by
  refine Nat.le_trans within.due_le ?_
  rw [eachOf, total_map, room_eq_total]
  exact total_mono fun v _ => by simp only [share]; split <;> simp

open Classical in
/-- Each path has a value that is held at the moment, and is red or goes through memory. -/
theorem width_le {P : Play G} (once : P.Once) (cross : ∀ path ∈ front.paths, path.Crosses G front.node)
    (within : Within front.charges (share G)) :
    front.width ≤ G.context + due (eachOf G (P.IsSpilled ·)) front.charges ∧
      ∀ memory ∈ G.memory, front.width ≤ G.context + memory := by
  let moment := P.first front.node + 1
  have each : ∀ path ∈ front.paths, path.amount ≤ due (eachOf G (P.held moment)) path.onValues ∧
      path.amount ≤ due (eachOf G (P.red moment)) path.onValues + due (eachOf G (P.IsSpilled ·)) path.onValues := by
    intro path member
    have ⟨done, pending⟩ := (cross path member).times P
    obtain ⟨link, linked, edge, done, pending⟩ := P.exists_crossing (cross path member).leads done pending
    have below := P.dag.parent_lt edge
    rcases Nat.eq_zero_or_pos path.amount with zero | positive
    · omega
    have ⟨made, sized⟩ : G.start.blue link.tail = false ∧ 0 < G.size link.tail := by
      have := path.le_price (within.of_mem member) linked
      unfold share at this
      split at this
      · omega
      · exact ⟨by simp [*], by omega⟩
    constructor
    · refine path.le_due linked below
        ((Play.held_since pending ((P.computes_child edge).parent_red edge)).resolve_right ?_)
      exact fun ⟨t, after, _, makes⟩ => by have := once t _ makes (by omega); omega
    · by_cases red : P.red moment link.tail
      · exact Nat.le_add_right_of_le (path.le_due linked below red)
      · exact Nat.le_add_left_of_le
          (path.le_due linked below (decide_eq_true (once.isSpilled edge sized made done pending red)))
  have held := total_mono fun path member => (each path member).1
  have split := total_mono fun path member => (each path member).2
  have inHeld := due_le_room within (P.held moment)
  have inRed := due_le_room within (P.red moment)
  have fits : G.room (P.red moment) ≤ G.context := (P.fits moment).1
  simp only [width, charges, due_flatMap, total_add] at held split inHeld inRed ⊢
  exact ⟨by omega, fun memory limit => by have := P.room_held (t := moment) limit; omega⟩

end Wavefront

/-- Each path in turn takes as much as all its values have left. -/
def readWavefronts (G : Game) (part : Json) : Outcome (List Wavefront) := do
  let mut left := Array.ofFn (n := G.n) (share G ·)
  let mut fronts := []
  for json in ← field part "wavefronts" (list pure) do
    let node :: _ ← field json "above" (list nat) | reject "a wavefront has no node"
    let mut paths := []
    for nodes in ← field json "paths" (list (list nat)) do
      let amount := least nodes.dropLast (left.getD · 0)
      if amount = 0 then reject "two paths meet, or one starts in memory"
      left := nodes.dropLast.foldl (·.modify · (· - amount)) left
      paths := .through amount (nodes.map Int.ofNat) :: paths
    fronts := { node, paths } :: fronts
  return fronts

def checkWavefronts (D : Dag G) (part : Json) : Outcome (Proved G) := do
  let fronts ← readWavefronts G part
  let nodes := fronts.map (·.node)
  let R := D.relatives nodes
  let ⟨cross⟩ ← checkNumbered fronts fun front k listed =>
    checkEach front.paths (checkCrosses R front.node k (by simp [nodes, listed]))
  let ⟨within⟩ ← checkWithin (fronts.flatMap Wavefront.charges) (share G) "two paths meet"
  let isTooWide := G.memory.any fun memory => fronts.any (G.context + memory < ·.width)
  let once := if isTooWide then [] else [(0, 2 * total fronts (·.width - G.context))]
  return proveOnTop D (orAgain G once) fun P => isAbove_orAgain P fun h => by
    classical
    have each := fun front member => Wavefront.width_le front h (cross front member) (within.of_mem member)
    have narrow : isTooWide = false := by
      simp only [isTooWide, Option.any_eq_false, List.any_eq_false, decide_eq_true_eq, Nat.not_lt]
      exact fun memory limit front member => (each front member).2 memory limit
    have out := total_mono fun front member => Nat.sub_le_iff_le_add'.2 (each front member).1
    have room := Wavefront.due_le_room within (P.IsSpilled ·)
    rw [due_flatMap] at room
    have spilled := P.room_spilled.imp (Nat.le_trans (Nat.le_trans out room)) (Nat.le_trans (Nat.le_trans out room))
    simpa [once, narrow, IsAbove, Nat.two_mul, Play.extraTransfers] using Nat.add_le_add spilled.1 spilled.2

end Verify.Pebbling

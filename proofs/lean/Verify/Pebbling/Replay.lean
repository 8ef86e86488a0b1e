import Verify.Pebbling.Dag
import Verify.Pebbling.Sums

/-!
# Replaying a schedule

A `Position` is four functions, and the room of each is a sum over all nodes. A `Board` holds the same in hash sets,
with running totals, so a move takes time in proportion to the parents of its node.
-/

namespace Verify.Pebbling
variable {G : Game}

theorem contains_insert {set : Std.HashSet Nat} {v : Nat} : (set.insert v).contains = add set.contains v := by
  funext u; simp only [Std.HashSet.contains_insert, add, BEq.comm (a := v)]

theorem contains_erase {set : Std.HashSet Nat} {v : Nat} : (set.erase v).contains = remove set.contains v := by
  funext u; simp only [Std.HashSet.contains_erase, remove, BEq.comm (a := v), bne]

/-- The pebbles of one colour, and the room that they take. -/
structure Pebbles (G : Game) where
  nodes : Std.HashSet Nat
  room : Nat
  room_eq : room = G.room nodes.contains

def Pebbles.of (G : Game) (nodes : Std.HashSet Nat) : Pebbles G := ⟨nodes, G.room nodes.contains, rfl⟩

def Pebbles.insert (p : Pebbles G) (v : Nat) : Pebbles G :=
  let room := p.room + if v < G.n ∧ p.nodes.contains v = false then G.size v else 0
  ⟨p.nodes.insert v, room, by rw [contains_insert, room_add, ← p.room_eq]⟩

def Pebbles.erase (p : Pebbles G) (v : Nat) : Pebbles G :=
  let room := p.room - if v < G.n ∧ p.nodes.contains v then G.size v else 0
  ⟨p.nodes.erase v, room, by rw [contains_erase]; exact Nat.sub_eq_of_eq_add (p.room_eq.trans room_remove.symm)⟩

structure Board (G : Game) where
  (red blue : Pebbles G)
  (made emitted : Std.HashSet Nat)
  /-- The given nodes below this have arrived. -/
  next : Nat

namespace Board
variable (D : Dag G) (b : Board G)

def position : Position := ⟨b.red.nodes.contains, b.blue.nodes.contains, b.made.contains, b.emitted.contains⟩

def HasArrived : Prop := ∀ u < b.next, G.given u → b.made.contains u

def start (G : Game) : Board G :=
  ⟨.of G ∅, .of G (.ofList ((List.range G.n).filter G.start.blue)), ∅, ∅, 0⟩

theorem position_start : (start G).position = G.start := by
  simp only [position, start, Pebbles.of, Game.start]
  congr <;> funext v <;> simp [Std.HashSet.contains_ofList]
  grind [Game.given]

def after : Move → Board G
  | .compute v => { b with red := b.red.insert v, made := b.made.insert v }
  | .input v => { b with red := b.red.insert v, made := b.made.insert v, next := v + 1 }
  | .slide v over => { b with red := (b.red.erase over).insert v, made := b.made.insert v }
  | .emit v => { b with emitted := b.emitted.insert v }
  | .load v => { b with red := b.red.insert v }
  | .store v => { b with blue := b.blue.insert v }
  | .evict v => { b with red := b.red.erase v }
  | .delete v => { b with blue := b.blue.erase v }

theorem position_after (move : Move) : (b.after move).position = b.position.after move := by
  cases move <;>
    simp only [after, position, Position.after, Pebbles.insert, Pebbles.erase, contains_insert, contains_erase]

def canCompute (v : Nat) : Bool :=
  v < G.n && !G.given v && (G.parents v).all b.red.nodes.contains && (G.recompute || !b.made.contains v)

theorem of_canCompute {v : Nat} (h : b.canCompute v) : G.CanCompute b.position v := by
  simp only [canCompute, Bool.and_eq_true, List.all_eq_true] at h
  simp only [Game.CanCompute, position]
  grind

def allows : Move → Bool
  | .compute v => b.canCompute v
  | .slide v over => b.canCompute v && G.sliding && (G.parents v).contains over
  | .input v =>
    G.inputs == .stream && G.given v && !b.made.contains v && (List.range' b.next (v - b.next)).all (!G.given ·)
  | .emit v => G.inputs != .memory && D.isSink v && b.red.nodes.contains v
  | .load v | .delete v => b.blue.nodes.contains v
  | .store v | .evict v => b.red.nodes.contains v

theorem of_allows {move : Move} (arrived : b.HasArrived) (h : b.allows D move) :
    G.Allows b.position move ∧ (b.after move).HasArrived := by
  have more {v : Nat} : ∀ u < b.next, G.given u → (b.made.insert v).contains u := fun u hu given => by
    rw [Std.HashSet.contains_insert, arrived u hu given, Bool.or_true]
  cases move <;> simp only [allows, Bool.and_eq_true] at h
  case compute v => exact ⟨b.of_canCompute h, more⟩
  case slide v over => exact ⟨⟨b.of_canCompute h.1.1, h.1.2, by simpa using h.2⟩, more⟩
  case emit v => exact ⟨⟨by simpa using h.1.1, D.isSink_iff.1 h.1.2, h.2⟩, arrived⟩
  case input v =>
    have earlier (u : Nat) (below : u < v) (given : G.given u) : b.made.contains u :=
      arrived u (Nat.lt_of_not_le fun le => by
        simpa [given] using List.all_eq_true.1 h.2 u (List.mem_range'_1.2 (by omega))) given
    refine ⟨⟨by simpa using h.1.1.1, h.1.1.2, by simpa [position] using h.1.2, earlier⟩, fun u below given => ?_⟩
    simp only [after, Std.HashSet.contains_insert, Bool.or_eq_true, beq_iff_eq] at below ⊢
    exact (Nat.eq_or_lt_of_le (Nat.le_of_lt_succ below)).imp Eq.symm (earlier u · given)
  all_goals exact ⟨h, arrived⟩

def fits : Bool := b.red.room ≤ G.context && G.memory.all (b.blue.room ≤ ·)

theorem of_fits (h : b.fits) : G.Fits b.position := by
  simpa [fits, Game.Fits, position, Pebbles.room_eq, Option.all_eq_true] using h

def isEnd : Bool :=
  (List.range G.n).all fun v =>
    !D.isSink v || if G.inputs = .memory then b.blue.nodes.contains v else b.emitted.contains v

theorem of_isEnd (h : b.isEnd D) : G.IsEnd b.position := fun v sink => by
  simpa [D.isSink_iff.2 sink, position] using List.all_eq_true.1 h v (List.mem_range.2 sink.1)

/-- What is wrong with the rest of a schedule, after `done` moves. -/
def fault (b : Board G) (done : Nat) (moves : List Move) : Option String :=
  if !b.fits then s!"the pebbles do not fit after {done} moves" else
  match moves with
  | [] => if b.isEnd D then none else "a schedule leaves an output undelivered"
  | move :: rest => if b.allows D move then fault (b.after move) (done + 1) rest else s!"move {done + 1} is illegal"

theorem finishes {moves : List Move} {done : Nat} (arrived : b.HasArrived) (h : b.fault D done moves = none) :
    G.Finishes b.position moves := by
  fun_induction fault D b done moves with
  | case2 b _ fits isEnd => exact ⟨b.of_fits (by simpa using fits), b.of_isEnd D isEnd⟩
  | case4 b _ fits move _ allows ih =>
    have ⟨allowed, arrived⟩ := b.of_allows D arrived allows
    exact ⟨b.of_fits (by simpa using fits), allowed, b.position_after move ▸ ih arrived h⟩
  | _ => cases h

end Board

def checkSchedule (D : Dag G) (moves : List Move) : Checked (G.IsSchedule moves) :=
  match h : (Board.start G).fault D 0 moves with
  | some reason => reject reason
  | none => pure ⟨by
      have := Board.finishes D _ (fun _ below => absurd below (Nat.not_lt_zero _)) h
      rwa [Board.position_start] at this⟩

end Verify.Pebbling

import Verify.Labels.Rules

/-!
# From schedules to the game backwards

Each schedule gives a game that reaches the end position, "all sinks blue", at no greater cost. That game follows the
schedule move by move, with two changes. It emits a sink as soon as that is made, and then drops it. And it keeps each
value of size 0 in context, so that none is computed twice.
-/

namespace Verify.Labels

/-- The rules of a game whose edges join two different nodes. -/
def Rules.of (G : Game) (edges : ∀ v < G.n, ∀ u ∈ G.parents v, u < G.n ∧ u ≠ v) : Rules where
  n := G.n
  parents v := ⟨fun u => v < G.n ∧ u ∈ G.parents v⟩
  stored := ⟨fun v => G.inputs = .memory ∧ G.given v⟩
  streamed := ⟨fun v => G.inputs = .stream ∧ G.given v⟩
  emitted := ⟨fun v => G.inputs ≠ .memory ∧ G.IsSink v⟩
  sizeOf := G.size
  costOf v := if G.given v then 0 else G.cost v
  context := G.context
  memory := G.memory.getD (sumTo G.n G.size)
  recompute := G.recompute
  sliding := G.sliding
  no_loop := by grind
  parent := by grind [Game.IsSink, Game.given]
  source := by grind [Game.given]

namespace Rules
variable (G : Rules) (p : Position)

def red : Nodes := ⟨fun u => u ∉ G.emitted ∧ (p.red u ∨ p.made u ∧ G.sizeOf u = 0)⟩

def blue : Nodes := ⟨fun u => u ∈ G.emitted ∧ p.made u ∨ u ∉ G.emitted ∧ p.blue u⟩

/-- What holds at each position of a schedule. -/
structure Consistent : Prop where
  values : ∀ u, p.red u ∨ p.blue u ∨ p.emitted u → p.made u ∨ u ∈ G.stored
  parents : ∀ v, p.made v → ∀ u ∈ G.parents v, p.made u ∨ u ∈ G.stored
  stream : ∀ v ∈ G.streamed, p.made v → ∀ u ∈ G.streamed, u < v → p.made u

def Follows (c t : Int) : Prop := G.Consistent p ∧ ∃ k, G.Reaches (G.red p) (G.blue p) k c t

def Holds : Prop := G.size ⟨(p.red ·)⟩ ≤ G.context ∧ G.size ⟨(p.blue ·)⟩ ≤ G.memory

variable {G p} {q : Position} {c t : Int} {v over : Nat}

theorem Holds.fits (holds : G.Holds p) {A : Nodes} (sub : ∀ u ∈ A, p.red u ∨ G.sizeOf u = 0) :
    G.size A ≤ G.context := by
  have := G.size.cover A ⟨(p.red ·)⟩ ⟨(G.sizeOf · = 0)⟩
  have := G.size.eq_zero ⟨(G.sizeOf · = 0)⟩ fun _ h _ => h
  have := holds.1
  omega

theorem Holds.blue_fits (holds : G.Holds p) : G.size (G.blue p \ G.emitted) ≤ G.memory :=
  Nat.le_trans (G.size.mono _ _ (by unfold blue; sets)) holds.2

/-- A move that makes nothing: it loads `L`, stores `S`, emits or drops. -/
theorem Follows.moved (h : G.Follows p c t) (holds : G.Holds q) (L S : Nodes) (made : q.made = p.made)
    (moves : ∀ u, (u ∈ L → p.blue u) ∧ (u ∈ S → p.red u) ∧ (q.red u → p.red u ∨ u ∈ L) ∧
      (q.blue u → p.blue u ∨ u ∈ S) ∧ (q.emitted u → p.emitted u ∨ p.red u))
    (either : L = ∅ ∨ S = ∅) : G.Follows q c (t + G.size L + G.size S) := by
  obtain ⟨⟨values, parents, stream⟩, k, h⟩ := h
  refine ⟨⟨by sets, made ▸ parents, made ▸ stream⟩, k, ?_⟩
  clear values parents stream
  obtain rfl | rfl := either
  · have := G.size.mono ((S \ G.emitted) \ G.emitted) S
    exact h.stores (S \ G.emitted) holds.blue_fits (by unfold red blue; sets)
  · have := G.size.mono (L \ G.emitted) L
    exact h.loads (L \ G.emitted) (holds.fits (by unfold red; sets)) (by unfold red blue; sets)

/-- A move that makes `v`, and slides `over` a parent or over nothing. -/
theorem Follows.made (h : G.Follows p c t) (holds : G.Holds q) (node : v < G.n ∧ v ∉ G.stored)
    (reads : ∀ u ∈ G.parents v, p.red u) (again : p.made v → G.recompute ∧ v ∉ G.streamed)
    (order : v ∈ G.streamed → ∀ u ∈ G.streamed, u < v → p.made u) (sliding : over ∈ G.parents v → G.sliding)
    (moves : ∀ u, (q.red u ↔ u = v ∨ u ≠ over ∧ p.red u) ∧ (q.made u ↔ u = v ∨ p.made u) ∧
      q.blue u = p.blue u ∧ q.emitted u = p.emitted u) : G.Follows q (c + G.cost {v}) t := by
  obtain ⟨⟨values, parents, stream⟩, k, h⟩ := h
  refine ⟨⟨by sets, by sets, by sets⟩, k + 1, ?_⟩
  by_cases kept : p.made v ∧ G.sizeOf v = 0
  · exact h.mono (by unfold red blue; sets)
  have ancestors {u w} (h : G.Ancestor u w) : p.made w ∨ w ∈ G.stored ∨ w = v → p.made u ∨ u ∈ G.stored := by
    induction h with
    | parent h | step _ h => have := G.parent h; grind
  have known : ∀ u ∈ G.red q ∪ {v} ∪ G.blue p, p.made u ∨ u ∈ G.stored ∨ u = v := by unfold red blue; sets
  have above : ∀ u ∈ G.above (G.red q ∪ {v} ∪ G.blue p), p.made u ∨ u ∈ G.stored :=
    fun u ⟨w, mem, h⟩ => ancestors h (known w mem)
  clear ancestors parents values
  have turn : G.InTurn v (G.red q ∪ {v} ∪ G.blue p) := by
    refine ⟨node, fun h => by have := above v h; unfold Repeatable; grind, fun streamed u mem late => ?_⟩
    have := mem.imp (known u) (above u)
    have := @G.source u
    have := stream u late
    grind
  clear known above stream order
  have before : G.Reaches ((G.red q ∪ {v} ∪ G.parents v) \ {v}) (G.blue p) (k + 1 - 1)
      (c + G.cost {v} - G.cost {v}) t :=
    h.mono ⟨fun u => by have := @G.parent u v; unfold red; sets, Nodes.Subset.refl⟩
  have := G.size.eq_zero (({v} ∩ G.emitted) \ G.emitted)
  have room : G.CanMake (G.red q ∪ {v}) v := ⟨before.red_fits, over, sliding, holds.fits (by unfold red; sets)⟩
  exact (Reaches.make v (Or.inr rfl) turn room before).stores ({v} ∩ G.emitted) holds.blue_fits (by unfold blue; sets)

theorem Follows.mono {c' t' : Int} (h : G.Follows p c t) (le : c ≤ c' ∧ t ≤ t') : G.Follows p c' t' :=
  ⟨h.1, h.2.imp fun _ h => h.mono ⟨Nodes.Subset.refl, Nodes.Subset.refl⟩⟩

end Rules

variable {G : Game} (edges : ∀ v < G.n, ∀ u ∈ G.parents v, u < G.n ∧ u ≠ v) {p : Position} {c t : Int}

theorem holds_of_finishes {moves : List Move} (h : G.Finishes p moves) : (Rules.of G edges).Holds p := by
  have ⟨red, blue⟩ : G.Fits p := by cases moves <;> exact h.1
  refine ⟨Nat.le_trans (Nat.le_of_eq (Weights.total_eq _ _)) red, ?_⟩
  show _ ≤ G.memory.getD _
  cases limit : G.memory with
  | none => exact Weights.le_sum _ _
  | some room => exact Nat.le_trans (Nat.le_of_eq (Weights.total_eq _ _)) (blue room limit)

theorem follows_move {move : Move} (h : (Rules.of G edges).Follows p c t) (allowed : G.Allows p move)
    (holds : (Rules.of G edges).Holds (p.after move)) :
    (Rules.of G edges).Follows (p.after move) (c + G.calls [move]) (t + G.transfers [move]) := by
  have size (v) : (Rules.of G edges).size {v} ≤ G.size v := Weights.single_le _ v
  have cost (v) : (Rules.of G edges).cost {v} ≤ if G.given v then 0 else G.cost v := Weights.single_le _ v
  have computed (v over) (can : G.CanCompute p v) := @h.made _ _ _ _ _ v over holds ⟨can.1, fun h => can.2.1 h.2⟩
    (fun u h => can.2.2.1 u h.2) (fun h => ⟨can.2.2.2 h, fun h => can.2.1 h.2⟩) (fun h => (can.2.1 h.2).elim)
  simp only [Game.calls, Game.transfers, List.map, List.sum_cons, List.sum_nil]
  cases move with
  | compute v =>
    exact (computed v v allowed (absurd · (Rules.no_loop _ v)) (by simp [Position.after, add]; sets)).mono
      (by have := cost v; grind)
  | slide v over =>
    exact (computed v over allowed.1 (fun _ => allowed.2.1) (by simp [Position.after, add, remove])).mono
      (by have := cost v; grind)
  | input v =>
    obtain ⟨stream, given, fresh, order⟩ := allowed
    have source : v < G.n ∧ G.parents v = [] := by grind [Game.given]
    exact (h.made (v := v) (over := v) holds ⟨source.1, fun h => by have := h.1; grind⟩
      (fun u h => by have := h.2; grind) (absurd · fresh) (fun _ u h lt => order u lt h.2)
      (absurd · (Rules.no_loop _ v)) (by simp [Position.after, add]; sets)).mono (by have := cost v; grind)
  | load v =>
    have : p.blue v := allowed
    exact (h.moved holds {v} ∅ rfl (by simp only [Position.after, add]; sets) (.inr rfl)).mono (by simpa using size v)
  | store v =>
    have : p.red v := allowed
    exact (h.moved holds ∅ {v} rfl (by simp only [Position.after, add]; sets) (.inl rfl)).mono (by simpa using size v)
  | emit v =>
    have : p.red v := allowed.2.2
    exact (h.moved holds ∅ ∅ rfl (by simp only [Position.after, add]; sets) (.inl rfl)).mono (by simp)
  | evict v | delete v =>
    exact (h.moved holds ∅ ∅ rfl (by simp +contextual [Position.after, remove]) (.inl rfl)).mono (by simp)

theorem reaches_of_finishes {moves : List Move} (finishes : G.Finishes p moves) (h : (Rules.of G edges).Follows p c t) :
    ∃ k, (Rules.of G edges).Reaches ∅ ⟨G.IsSink⟩ k (c + G.calls moves) (t + G.transfers moves) := by
  induction moves generalizing p c t with
  | nil =>
    refine h.2.imp fun k reaches => reaches.mono ⟨nofun, fun v sink => ?_⟩
    have := finishes.2 v sink
    have := h.1.values v
    simp only [Rules.blue, Rules.of, Nodes.mem_mk] at *
    grind
  | cons move rest ih =>
    obtain ⟨k, h⟩ := ih finishes.2.2 (follows_move edges h finishes.2.1 (holds_of_finishes edges finishes.2.2))
    exact ⟨k, by simpa [Game.calls, Game.transfers, Int.add_assoc] using h⟩

/-- **Every schedule is a game that reaches the end.** -/
theorem reaches_of_schedule {moves : List Move} (schedule : G.IsSchedule moves) :
    ∃ k, (Rules.of G edges).Reaches ∅ ⟨G.IsSink⟩ k (G.calls moves) (G.transfers moves) := by
  have start : (Rules.of G edges).Follows G.start 0 0 :=
    ⟨⟨by simp +contextual [Game.start, Rules.of], nofun, nofun⟩, 0, .start (fun _ => by simp [Rules.red, Game.start])
      (fun _ => by simp +contextual [Rules.blue, Game.start, Rules.of]) (holds_of_finishes edges schedule).blue_fits
      (by omega)⟩
  simpa using reaches_of_finishes edges schedule start

end Verify.Labels

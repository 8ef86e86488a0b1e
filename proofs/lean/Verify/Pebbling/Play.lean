import Verify.Pebbling.Dag
import Verify.Pebbling.Sums

/-!
# A schedule, seen over time

Lower bounds argue about moments: "this value is red then, so it was red before or has entered since". A `Play` is a
schedule on a DAG. Move `t` leads from position `t` to position `t + 1`, and after the last move nothing changes.

`first v` is the time of the move that first makes `v` red. It rises along each edge. On the chain `0 → 1` with the
moves input 0, compute 1, emit 1, it is 0 for node 0 and 1 for node 1.
-/

namespace Verify.Pebbling

/-- The moves that bring a pebble. A slide is a compute. -/
inductive Op where
  | compute | input | load | store
  deriving DecidableEq

def opOf : Move → Option Op
  | .compute _ | .slide _ _ => some .compute
  | .input _ => some .input
  | .load _ => some .load
  | .store _ => some .store
  | _ => none

def nodeOf : Move → Nat
  | .compute v | .slide v _ | .input v | .emit v | .load v | .store v | .evict v | .delete v => v

structure Play (G : Game) where
  dag : Dag G
  moves : List Move
  legal : G.IsSchedule moves

/-- What holds at a time held at an earlier one, or has been brought about since. -/
theorem since {Holds Brings : Nat → Prop} (step : ∀ t, Holds (t + 1) → Holds t ∨ Brings t) {start stop : Nat}
    (le : start ≤ stop) (holds : Holds stop) : Holds start ∨ ∃ t, start ≤ t ∧ t < stop ∧ Brings t := by
  induction le with
  | refl => exact .inl holds
  | @step s le ih =>
    rcases step s holds with holds | brings
    · exact (ih holds).imp_right fun ⟨t, ge, lt, brings⟩ => ⟨t, ge, Nat.lt_succ_of_lt lt, brings⟩
    · exact .inr ⟨s, le, Nat.lt_succ_self s, brings⟩

theorem exists_least {Q : Nat → Prop} {t : Nat} (h : Q t) : ∃ s, Q s ∧ ∀ r, Q r → s ≤ r := by
  induction t using Nat.strongRecOn with
  | ind t ih =>
    by_cases earlier : ∃ r < t, Q r
    · exact earlier.elim fun r hr => ih r hr.1 hr.2
    · exact ⟨t, h, fun r hr => Nat.le_of_not_lt fun lt => earlier ⟨r, lt, hr⟩⟩

theorem finishes_drop {G : Game} {moves : List Move} {p : Position} (h : G.Finishes p moves) (t : Nat) :
    G.Finishes ((moves.take t).foldl Position.after p) (moves.drop t) := by
  induction moves generalizing p t with
  | nil => simpa using h
  | cons move rest ih => cases t with
    | zero => exact h
    | succ t => exact ih h.2.2 t

theorem fits_of_finishes {G : Game} {moves : List Move} {p : Position} (h : G.Finishes p moves) : G.Fits p := by
  cases moves <;> exact h.1

namespace Play
variable {G : Game} (P : Play G) {t s u v : Nat}

def position (t : Nat) : Position := (P.moves.take t).foldl Position.after G.start

abbrev red (t : Nat) : Nat → Bool := (P.position t).red
abbrev blue (t : Nat) : Nat → Bool := (P.position t).blue

def op (t : Nat) : Option Op := P.moves[t]?.bind opOf
def node (t : Nat) : Nat := (P.moves[t]?.map nodeOf).getD 0

/-- Move `t` does this to `v`. -/
def Does (op : Op) (t v : Nat) : Prop := P.op t = some op ∧ P.node t = v

def Makes (t v : Nat) : Prop := P.Does .compute t v ∨ P.Does .input t v
def Enters (t v : Nat) : Prop := P.Makes t v ∨ P.Does .load t v

@[simp] theorem position_zero : P.position 0 = G.start := rfl

theorem fits (t : Nat) : G.Fits (P.position t) := fits_of_finishes (finishes_drop P.legal t)

theorem ends : G.IsEnd (P.position P.moves.length) := by
  have := finishes_drop P.legal P.moves.length
  rw [List.drop_length] at this
  exact this.2

/-- Either the game is over, or an allowed move is made. -/
theorem step (t : Nat) : (P.op t = none ∧ P.position (t + 1) = P.position t) ∨
    ∃ move, P.op t = opOf move ∧ P.node t = nodeOf move ∧ G.Allows (P.position t) move ∧
      P.position (t + 1) = (P.position t).after move := by
  simp only [op, node, position, List.take_add_one, List.foldl_append]
  by_cases lt : t < P.moves.length
  · have := finishes_drop P.legal t
    rw [List.drop_eq_getElem_cons lt] at this
    rw [List.getElem?_eq_getElem lt]
    exact .inr ⟨_, rfl, rfl, this.2.1, rfl⟩
  · rw [List.getElem?_eq_none (by omega)]
    exact .inl ⟨rfl, rfl⟩

/-- What one move can do to a node, and what it needs. -/
structure Step (t v : Nat) : Prop where
  red : P.red (t + 1) v → P.red t v ∨ P.Enters t v
  enters : P.Enters t v → P.red (t + 1) v
  blue : P.blue (t + 1) v → P.blue t v ∨ P.Does .store t v
  made : (P.position (t + 1)).made v ↔ (P.position t).made v ∨ P.Makes t v
  emitted : (P.position (t + 1)).emitted v → (P.position t).emitted v ∨ P.red t v
  compute : P.Does .compute t v → G.CanCompute (P.position t) v
  input : P.Does .input t v → G.Allows (P.position t) (.input v)
  load : P.Does .load t v → P.blue t v
  store : P.Does .store t v → P.red t v

theorem rules (t v : Nat) : P.Step t v := by
  rcases P.step t with ⟨op, next⟩ | ⟨move, op, node, allowed, next⟩
  · constructor <;> simp +contextual [Enters, Makes, Does, red, blue, op, next]
  · constructor <;> simp only [Enters, Makes, Does, red, blue, op, node, next] <;> clear op node next <;>
      cases move <;> simp [opOf, nodeOf, Position.after, add, remove] <;>
      simp only [Game.Allows] at allowed ⊢ <;> grind

variable {P}

theorem Does.lt_length {op : Op} (h : P.Does op t v) : t < P.moves.length :=
  Nat.lt_of_not_le fun le => by simp [Does, Play.op, List.getElem?_eq_none le] at h

theorem Does.unique {op op' : Op} (h : P.Does op t u) (h' : P.Does op' t v) : op = op' ∧ u = v :=
  ⟨Option.some.inj (h.1.symm.trans h'.1), h.2.symm.trans h'.2⟩

theorem Does.parent_red (h : P.Does .compute t v) (edge : Edge G u v) : P.red t u :=
  ((P.rules t v).compute h).2.2.1 u edge.2

theorem Does.not_given (h : P.Does .compute t v) : G.given v = false := by
  simpa using ((P.rules t v).compute h).2.1

theorem Does.given (h : P.Does .input t v) : G.given v := ((P.rules t v).input h).2.1

theorem Makes.computes (h : P.Makes t v) (computed : G.given v = false) : P.Does .compute t v :=
  h.resolve_right fun arrives => by simp [arrives.given] at computed

/-- A source that starts in memory is never made. -/
theorem Makes.not_stored (h : P.Makes t v) : G.start.blue v = false := by
  rcases h with h | h
  · simp [Game.start, h.not_given]
  · simp [Game.start, ((P.rules t v).input h).1]

theorem red_since (le : s ≤ t) (h : P.red t v) : P.red s v ∨ ∃ r, s ≤ r ∧ r < t ∧ P.Enters r v :=
  since (Holds := (P.red · v)) (fun t => (P.rules t v).red) le h

theorem stored_of_blue (h : P.blue t v) : G.start.blue v ∨ ∃ s < t, P.Does .store s v :=
  (since (Holds := (P.blue · v)) (fun t => (P.rules t v).blue) (Nat.zero_le t) h).imp_right fun ⟨s, h⟩ => ⟨s, h.2⟩

theorem Makes.made (h : P.Makes s v) (lt : s < t) : (P.position t).made v := by
  induction lt with
  | refl => exact (P.rules s v).made.2 (.inr h)
  | step _ ih => exact (P.rules _ v).made.2 (.inl ih)

open Classical in
/-- The time at which a value first enters the context. Only an isolated source in memory need never do so. -/
noncomputable def first (P : Play G) (v : Nat) : Nat :=
  if h : ∃ s, P.Enters s v ∧ ∀ r, P.Enters r v → s ≤ r then h.choose else 0

theorem Enters.first (h : P.Enters t v) : P.Enters (P.first v) v ∧ P.first v ≤ t := by
  have least := exists_least (Q := (P.Enters · v)) h
  rw [Play.first, dif_pos least]
  exact ⟨least.choose_spec.1, least.choose_spec.2 t h⟩

theorem first_of_red (h : P.red t v) : P.Enters (P.first v) v ∧ P.first v < t := by
  rcases red_since (Nat.zero_le t) h with h | ⟨r, _, lt, enters⟩
  · cases h
  · exact ⟨enters.first.1, Nat.lt_of_le_of_lt enters.first.2 lt⟩

theorem first_of_blue (h : P.blue t v) (made : G.start.blue v = false) : P.Enters (P.first v) v ∧ P.first v < t := by
  obtain ⟨s, lt, stores⟩ := (stored_of_blue h).resolve_left (by simp [made])
  exact (first_of_red ((P.rules s v).store stores)).imp_right (Nat.lt_trans · lt)

theorem Enters.makes (h : P.Enters (P.first v) v) (made : G.start.blue v = false) : P.Makes (P.first v) v :=
  h.resolve_right fun loads => Nat.lt_irrefl _ (first_of_blue ((P.rules _ v).load loads) made).2

theorem not_stored_of_not_given (computed : G.given v = false) : G.start.blue v = false := by
  simp [Game.start, computed]

variable (P) in
/-- Every value is made, unless it starts in memory: a sink is delivered, and any other is read. -/
theorem makes_first (v : Nat) : v < G.n → G.start.blue v = false → P.Makes (P.first v) v := by
  induction v using P.dag.induction with | step v ih => ?_
  refine fun below made => Enters.makes ?_ made
  by_cases read : ∃ w, Edge G v w
  · obtain ⟨w, edge⟩ := read
    exact (first_of_red (((ih w edge edge.1 (not_stored_of_not_given edge.not_given)).computes
      edge.not_given).parent_red edge)).1
  have delivered := P.ends v ⟨below, fun w hw parent => read ⟨w, hw, parent⟩⟩
  split at delivered
  · exact (first_of_blue delivered made).1
  · rcases since (Holds := fun t => (P.position t).emitted v) (fun t => (P.rules t v).emitted) (Nat.zero_le _) delivered
      with h | ⟨_, _, _, red⟩
    · cases h
    · exact (first_of_red red).1

variable (P) in
theorem computes_first (below : v < G.n) (computed : G.given v = false) : P.Does .compute (P.first v) v :=
  (P.makes_first v below (not_stored_of_not_given computed)).computes computed

variable (P) in
theorem computes_child (edge : Edge G u v) : P.Does .compute (P.first v) v := P.computes_first edge.1 edge.not_given

variable (P) in
theorem first_lt (edge : Edge G u v) : P.first u < P.first v :=
  (first_of_red ((P.computes_child edge).parent_red edge)).2

variable (P) in
theorem first_lt_of_reaches (reaches : Reaches G u v) : u = v ∨ P.first u < P.first v := by
  induction reaches with
  | refl => exact .inl rfl
  | step _ edge ih => have := P.first_lt edge; grind

variable (P) in
theorem first_le (reaches : Reaches G u v) : P.first u ≤ P.first v := by
  have := P.first_lt_of_reaches reaches; grind

/-- A value that is made after its first time is computed again, so the rules allow that. -/
theorem Makes.again (h : P.Makes t v) (later : P.first v < t) : P.Does .compute t v ∧ G.recompute := by
  have made := ((Enters.first (.inl h)).1.makes h.not_stored).made later
  rcases h with h | h
  · exact ⟨h, ((P.rules t v).compute h).2.2.2 made⟩
  · exact absurd made ((P.rules t v).input h).2.2.1

/-- A loaded value has been stored, unless it starts in memory. -/
theorem Does.stored (h : P.Does .load t v) (made : G.start.blue v = false) : ∃ s, P.Does .store s v :=
  ((stored_of_blue ((P.rules t v).load h)).resolve_left (by simp [made])).imp fun _ => And.right

theorem Enters.lt (h : P.Enters t v) : v < G.n := by
  have given {v : Nat} (h : G.given v) : v < G.n := by grind [Game.given]
  cases stored : G.start.blue v
  · rcases h.first.1.makes stored with h | h
    · exact ((P.rules _ v).compute h).1
    · exact given h.given
  · exact given (Bool.and_eq_true_iff.1 stored).2

theorem lt_of_red (h : P.red t v) : v < G.n := (first_of_red h).1.lt

/-- Making a value leaves the memory alone, and takes no red pebble but the one that slides. -/
theorem Makes.keeps (h : P.Makes t v) : P.blue (t + 1) = P.blue t ∧ ∀ u, P.red t u → P.red (t + 1) u = false →
    G.sliding ∧ u ∈ G.parents v ∧ ∀ w, P.red t w → w ≠ u → P.red (t + 1) w := by
  simp only [Makes, Does, red, blue] at h ⊢
  rcases P.step t with ⟨op, _⟩ | ⟨move, op, node, allowed, next⟩
  · simp [op] at h
  rw [op, node] at h
  cases move <;> simp [opOf, nodeOf] at h <;> subst h <;> rw [next] <;> refine ⟨rfl, ?_⟩ <;> clear op node next <;>
    simp only [Position.after, add, remove, Game.Allows] at allowed ⊢ <;> grind

theorem Enters.unique (h : P.Enters t u) (h' : P.Enters t v) : u = v := by grind [Enters, Makes, Does]

/-- A move only adds red pebbles or only takes them, unless it slides. -/
theorem red_change (P : Play G) (t : Nat) : (∀ z, P.red (t + 1) z → P.red t z) ∨
    (∀ z, P.red t z → P.red (t + 1) z) ∨ (G.sliding ∧ ∃ v, ∀ z, P.red (t + 1) z → P.red t z ∨ z = v) := by
  rcases P.step t with ⟨_, next⟩ | ⟨move, _, _, allowed, next⟩ <;> simp only [red, next]
  · exact .inl fun _ => id
  cases move with
  | slide v over => exact .inr (.inr ⟨allowed.2.1, v, by simp only [Position.after, add, remove]; grind⟩)
  | _ => simp +contextual [Position.after, add, remove]

/-- A red value has been red since it last entered. -/
theorem last_entry {y : Nat} (red : P.red s y) :
    ∃ t < s, P.Enters t y ∧ ¬ P.red t y ∧ ∀ r, t < r → r ≤ s → P.red r y := by
  induction s with
  | zero => cases red
  | succ s ih =>
    by_cases before : P.red s y
    · obtain ⟨t, lt, enters, out, stays⟩ := ih before
      exact ⟨t, by omega, enters, out, fun r after le => (Nat.eq_or_lt_of_le le).elim (· ▸ red) fun _ =>
        stays r after (by omega)⟩
    · exact ⟨s, by omega, ((P.rules s y).red red).resolve_left before, before, fun r _ _ =>
        (by omega : s + 1 = r) ▸ red⟩

/-- A value is *held* while it is in context or in memory. -/
def held (P : Play G) (t v : Nat) : Bool := P.red t v || P.blue t v

theorem held_succ (h : P.held (t + 1) v) : P.held t v ∨ P.Makes t v := by
  have ⟨red, _, blue, _, _, _, _, load, store⟩ := P.rules t v
  grind [held, Enters]

theorem held_of_red (h : P.red t v) : P.held t v := by simp [held, h]

theorem held_since (le : s ≤ t) (h : P.red t v) : P.held s v ∨ ∃ r, s ≤ r ∧ r < t ∧ P.Makes r v :=
  since (Holds := (P.held · v)) (fun _ => held_succ) le (held_of_red h)

variable (P) in
theorem room_held {memory : Nat} (limit : G.memory = some memory) : G.room (P.held t) ≤ G.room (P.red t) + memory :=
  Nat.le_trans room_union (Nat.add_le_add_left ((P.fits t).2 memory limit) _)

end Play
end Verify.Pebbling

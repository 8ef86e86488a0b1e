import Verify.Labels.Heuristic
import Verify.Labels.Images
import Verify.Labels.Steps

/-!
# Labels, and the positions that they cover

A *label* is a position with a cost from there to the end. It claims that every game that reaches its position, and then
pays its cost, costs at least some point of the floor. A position with a cost is *covered* if that claim follows for it
too: from the heuristic, or from a label that matches it.

A label matches if it is no dearer. Say it needs x red, and has 5 transfers to the end. After a productive step it also
matches the same position with x blue and 6 transfers, since a game could load x there.

The claims are proved by induction on the size of the game, so they are stated for each size.
-/

namespace Verify.Labels
open Mask

variable {M : Type} [Mask M] {G : Rules} {floor : List (Nat × Nat)}

def Bounded (floor : List (Nat × Nat)) (c t : Int) : Prop := ∃ point ∈ floor, point.1 ≤ c ∧ point.2 ≤ t

theorem Bounded.mono {c t c' t' : Int} (h : Bounded floor c t) (le : c ≤ c' ∧ t ≤ t' := by omega) :
    Bounded floor c' t' :=
  h.imp fun _ h => ⟨h.1, by omega⟩

def bounded (c t : Nat) : @& List (Nat × Nat) → Bool
  | [] => false
  | point :: rest => point.1 ≤ c && point.2 ≤ t || bounded c t rest

theorem of_bounded {c t : Nat} (h : bounded c t floor) : Bounded floor c t := by
  induction floor <;> simp_all [bounded, Bounded]; grind only

/-- One more than the fewest transfers that take these calls to the floor, or 0 if none do. -/
def ceiling (c : @& Nat) (best : Nat) : @& List (Nat × Nat) → Nat
  | [] => best
  | point :: rest => ceiling c (if point.1 ≤ c && (best = 0 || point.2 < best) then point.2 + 1 else best) rest

theorem of_ceiling {c t best : Nat} (h : ceiling c best floor = t + 1) : best = t + 1 ∨ Bounded floor c t := by
  induction floor generalizing best with
  | nil => exact .inl h
  | cons point rest ih =>
    obtain h | ⟨other, mem, h⟩ := ih h
    · split at h
      · exact .inr ⟨point, .head _, by simp_all⟩
      · exact .inl h
    · exact .inr ⟨other, .tail _ mem, h⟩

structure Label (M : Type) where
  (red blue : M)
  (calls transfers : Nat)

/-- The label's claim, for games of at most `k` productive moves, and at most `m` transfers and emits. -/
def Label.Holds (label : Label M) (G : Rules) (floor : List (Nat × Nat)) (k m : Int) : Prop :=
  ∀ c t, G.Reaches (nodes label.red) (nodes label.blue) k c t → t + G.emits (nodes label.blue) ≤ m →
    Bounded floor (label.calls + c) (label.transfers + t)

/-- The claim for a position follows from what is `known` for games of the same size. After a `productive` step, all is
known that has as many productive moves. -/
def Covered (G : Rules) (floor : List (Nat × Nat)) (known : Int → Int → Prop) (productive : Bool) (R B : Nodes)
    (calls transfers : Nat) : Prop :=
  ∀ k c t, G.Reaches R B k c t → (∀ m, productive ∨ m ≤ t + G.emits B → known k m) →
    Bounded floor (calls + c) (transfers + t)

theorem Rules.emits_le {A B : Nodes} (sub : A ∩ G.emitted ⊆ B := by sets) : G.emits A ≤ G.emits B :=
  Weights.mono _ _ _ fun u h => ⟨sub u h, h.2⟩

/-- An image of a listed label. -/
structure Entry (G : Rules) (M : Type) [Mask M] (floor : List (Nat × Nat)) (known : Int → Int → Prop) where
  (red blue : M)
  (calls transfers : Nat)
  /-- Whether a game can go on to it from any other colours. -/
  dominates : Bool
  /-- A subsumed label matches only after a productive step, as the game that refutes it may have to grow. -/
  subsumed : Bool
  holds : ∀ k m, (∀ m', subsumed ∨ m' = m → known k m') → Label.Holds ⟨red, blue, calls, transfers⟩ G floor k m
  movable : dominates → nodes red ∩ G.emitted ⊆ ∅ ∧ G.Movable (nodes red) (nodes blue) (nodes red)

/-- The bound of a single node: computing it takes so many transfers, or with `none`, it cannot be done. -/
structure Toll (G : Rules) where
  node : Nat
  transfers : Option Nat
  made : node ∉ G.stored
  holds : ∀ k c t, G.Reaches {node} ∅ k c t → ∃ least ∈ transfers, (least : Nat) ≤ t

variable {known : Int → Int → Prop} {productive : Bool} {red blue : M} {calls transfers : Nat} (K : Masked G M)

@[inline] def Masked.due (red blue above : M) : M := (blue \ K.stored) \ K.emitted ∪ (red ∪ above) ∩ K.stored

theorem Masked.due_eq : nodes (K.due red blue (K.above (red ∪ blue))) = G.due (nodes red) (nodes blue) := by
  simp [due, Rules.due]

/-- Whether the heuristic takes this cost to the floor. `above` is the ancestors of the position. -/
@[specialize] def reachesFloor (floor : List (Nat × Nat)) (tolls : List (Toll G)) (red blue above : M)
    (calls transfers : Nat) : Bool :=
  let due := K.due red blue above
  let calls := calls + K.cost.total (red ∪ blue ∪ above)
  bounded calls (transfers + K.size.total due) floor || tolls.any fun toll =>
    has (red ∪ blue ∪ above) toll.node && toll.transfers.all fun least =>
      bounded calls (transfers + least + K.size.total (due \ row K.ancestors toll.node)) floor

theorem of_reachesFloor {tolls : List (Toll G)} {k c t : Int}
    (h : reachesFloor K floor tolls red blue (K.above (red ∪ blue)) calls transfers)
    (game : G.Reaches (nodes red) (nodes blue) k c t) : Bounded floor (calls + c) (transfers + t) := by
  have := game.least_calls
  simp only [reachesFloor, Bool.or_eq_true, List.any_eq_true, Bool.and_eq_true, has_iff, Sums.total_eq, nodes_union,
    nodes_diff, K.due_eq, K.above_eq, K.ancestors_eq] at h
  obtain h | ⟨toll, -, mem, h⟩ := h
  · have := game.least_transfers
    exact (of_bounded h).mono
  · obtain ⟨least, some, le⟩ := toll.holds _ _ _ (game.node toll.made mem)
    rw [Option.mem_def.1 some] at h
    exact (of_bounded h).mono

/-- Costs are `free` if the floor is empty, as the claim is then that no game arrives at all. -/
@[inline] def Entry.matches (entry : Entry G M floor known) (free productive : Bool) (red blue : M)
    (calls transfers : Nat) : Bool :=
  (entry.transfers ≤ transfers && entry.calls ≤ calls || free) &&
    let lacking := entry.red \ red ∪ entry.blue \ blue
    isEmpty lacking && (productive || !entry.subsumed) ||
      productive && entry.dominates && isEmpty (lacking \ (red ∪ blue)) &&
        (free || (entry.transfers < transfers || !K.unit) && entry.transfers + K.size.total lacking ≤ transfers)

theorem Entry.of_matches {entry : Entry G M floor known}
    (h : entry.matches K floor.isEmpty productive red blue calls transfers) :
    Covered G floor known productive (nodes red) (nodes blue) calls transfers := by
  intro k c t game known
  simp only [Entry.matches, Bool.and_eq_true, Bool.or_eq_true, decide_eq_true_eq, isEmpty_iff, Sums.total_eq,
    nodes_union, nodes_diff, List.isEmpty_iff] at h
  obtain ⟨cheaper, ⟨none, usable⟩ | ⟨⟨⟨productive, dominates⟩, values⟩, paid⟩⟩ := h
  · have claim := entry.holds _ (t + G.emits (nodes blue)) (fun m h => known m (h.imp (by
        intro late; simpa [late] using usable) Int.le_of_eq)) c t
      (game.mono (R' := nodes entry.red) (B' := nodes entry.blue))
      (Int.add_le_add_left (Int.ofNat_le.2 (Rules.emits_le (A := nodes entry.blue))) _)
    dsimp only at claim
    exact claim.imp fun point h => ⟨h.1, by have := cheaper.resolve_right (List.ne_nil_of_mem h.1); omega⟩
  · have ⟨counted, movable⟩ := entry.movable dominates
    have := G.size.pack (nodes entry.red \ nodes red) ((nodes entry.blue \ nodes blue) \ G.emitted)
      (nodes entry.red \ nodes red ∪ nodes entry.blue \ nodes blue)
    have claim := entry.holds _ _ (fun _ _ => known _ (.inl productive)) c _
      (game.recolour (movable.mono fun _ h => h.1) (by sets) (Int.le_refl _)) (Int.le_refl _)
    dsimp only at claim
    refine claim.imp fun point h => ⟨h.1, ?_⟩
    have := cheaper.resolve_right (List.ne_nil_of_mem h.1)
    have := (paid.resolve_left (List.ne_nil_of_mem h.1)).2
    omega

/-- Whether each transfer is a step of its own, as it is where sliding meets a limited memory. -/
@[inline] def Masked.singleMoves : Bool := K.unit && G.sliding && 0 < G.memory && G.memory < G.n

@[inline] def Masked.lazy (values : M) : Bool := K.unit && !G.sliding || G.memory = 0 || K.holds values

theorem Masked.of_lazy {values : M} (h : K.lazy values) : G.Lazy (nodes values) := by
  have := K.unit_sizes
  simp only [lazy, Bool.or_eq_true, Bool.and_eq_true, holds_iff] at h
  unfold Rules.Lazy
  grind only

/-- The labels, in buckets by the values that they hold. Only with lazy transfers do other colours share a bucket. -/
structure Table (G : Rules) (M : Type) [Mask M] (floor : List (Nat × Nat)) (known : Int → Int → Prop) where
  symmetries : Symmetries G M
  tolls : List (Toll G)
  buckets : Array (List (Entry G M floor known))
  /-- For the hashes of some sets of values, a map to their canonical image. -/
  recent : List (Nat × Nat) := []

@[inline] def keyOf (values : M) : Nat := (scramble 0 values >>> 1).toNat

@[inline] def bucketOf (buckets : Nat) (red blue : M) : Nat :=
  let key := scramble 0 (red ∪ blue)
  let key := if !K.singleMoves && K.lazy (red ∪ blue) then key else scramble key red
  (((key >>> 32) * buckets.toUInt64) >>> 32).toNat

@[specialize] def Entry.of (label : Label M) (red blue : M) (subsumed : Bool)
    (holds : ∀ k m, (∀ m', subsumed ∨ m' = m → known k m') → label.Holds G floor k m)
    (similar : G.Similar (nodes label.red) (nodes label.blue) (nodes red) (nodes blue)) : Entry G M floor known :=
  let room := K.size.total red
  { red, blue, subsumed, calls := label.calls, transfers := label.transfers
    dominates := isEmpty (red ∩ K.emitted) && room ≤ G.context &&
      (K.unit && room < G.context && K.holds blue || K.holds (blue ∪ red))
    holds := fun k m h c t game le => holds k m h c t (similar.reaches.2 game) (similar.emits ▸ le)
    movable := fun h => by
      simp only [room, Bool.and_eq_true, Bool.or_eq_true, isEmpty_iff, decide_eq_true_eq, Sums.total_eq, K.holds_iff,
        nodes_union, nodes_inter, K.emitted_eq] at h
      exact ⟨h.1.1, h.1.2, h.2.symm.imp_right fun h => ⟨K.unit_sizes h.1.1, h.1.2, h.2⟩⟩ }

/-- Enter the images of a label under these maps, each once. -/
@[specialize] def addLabel (S : Symmetries G M) (maps : List Nat) (buckets : Array (List (Entry G M floor known)))
    (label : Label M) (subsumed : Bool)
    (holds : ∀ k m, (∀ m', subsumed ∨ m' = m → known k m') → label.Holds G floor k m) :
    Array (List (Entry G M floor known)) :=
  let sorted := S.sort K label.red label.blue
  let images := maps.foldl (init := []) fun images map =>
    let red := S.apply K map sorted.1
    let blue := S.apply K map sorted.2
    if images.any fun other => same other.red red && same other.blue blue then images
    else Entry.of K label red blue subsumed holds ((S.classes.sort_similar ..).trans (S.similar ..)) :: images
  images.foldl (fun buckets entry => buckets.modify (bucketOf K buckets.size entry.red entry.blue) (entry :: ·)) buckets

variable (T : Table G M floor known)

/-- The map that is noted for a key. -/
def recall (key : Nat) : @& List (Nat × Nat) → Option Nat
  | [] => none
  | (other, map) :: rest => if other = key then some map else recall key rest

@[specialize] def lookUp (productive : Bool) (red blue : M) (calls transfers : Nat) : Bool :=
  let map := if T.symmetries.maps.isEmpty then 0 else
    (recall (keyOf (red ∪ blue)) T.recent).getD ((T.symmetries.least K (red ∪ blue)).headD 0)
  let red := T.symmetries.apply K map red
  let blue := T.symmetries.apply K map blue
  let free := floor.isEmpty
  (T.buckets.getD (bucketOf K T.buckets.size red blue) []).any (·.matches K free productive red blue calls transfers)

@[specialize] def matched (productive : Bool) (red blue : M) (calls transfers : Nat) : Bool :=
  if isEmpty T.symmetries.classes.followers then lookUp K T productive red blue calls transfers
  else let sorted := T.symmetries.sort K red blue; lookUp K T productive sorted.1 sorted.2 calls transfers

theorem Covered.of_similar {R B R' B' : Nodes} (h : Covered G floor known productive R' B' calls transfers)
    (similar : G.Similar R B R' B') : Covered G floor known productive R B calls transfers :=
  fun k c t game known => h k c t (similar.reaches.1 game) (similar.emits ▸ known)

theorem of_matched (h : matched K T productive red blue calls transfers) :
    Covered G floor known productive (nodes red) (nodes blue) calls transfers := by
  unfold matched at h
  split at h <;> obtain ⟨entry, -, h⟩ := List.any_eq_true.1 h
  · exact (Entry.of_matches K h).of_similar (T.symmetries.similar ..)
  · exact (Entry.of_matches K h).of_similar ((T.symmetries.classes.sort_similar ..).trans (T.symmetries.similar ..))

/-- The red sources whose load is forced. -/
@[inline] def forcedLoads (red blue above : M) : M :=
  let sources := (red ∩ K.stored) \ above
  if K.unit then sources ∩ blue else if isEmpty sources || K.holds (red ∪ blue ∪ above) then sources else empty

/-- Any of the forced loads can be undone together. -/
theorem undo_loads {k c t : Int} (game : G.Reaches (nodes red) (nodes blue) k c t) (L : Nodes)
    (sub : L ⊆ nodes (forcedLoads K red blue (K.above (red ∪ blue)))) :
    G.Reaches (nodes red \ L) (nodes blue ∪ L) k c (t - G.size L) ∧
      G.emits (nodes blue ∪ L) = G.emits (nodes blue) := by
  have forced (v) (mem : v ∈ L) : v ∈ (nodes red ∩ G.stored) \ G.above (nodes red ∪ nodes blue) ∧
      (G.UnitSizes ∧ v ∈ nodes blue ∨
        G.size ((nodes red ∪ nodes blue ∪ G.above (nodes red ∪ nodes blue)) \ G.emitted) ≤ G.memory) := by
    replace mem := sub v mem
    have := K.unit_sizes
    simp only [forcedLoads] at mem
    clear sub
    repeat' split at mem
    all_goals simp only [Bool.or_eq_true, isEmpty_iff, K.holds_iff, nodes_inter, nodes_diff, nodes_union, nodes_empty,
      K.above_eq, K.stored_eq] at * <;> sets
  clear sub
  refine ⟨?_, congrArg (Weights.ones G.n).total (Nodes.ext fun v => by
    have := forced v; have := @G.source v; clear forced; sets)⟩
  induction L using Nodes.induction G.n with | _ L ih
  by_cases some : ∃ v, v ∈ L
  · obtain ⟨v, mem⟩ := some
    have ⟨⟨⟨held, source⟩, last⟩, roomy⟩ := forced v mem
    replace ih := ih v mem (G.source source).1 fun u h => forced u h.1
    have values : nodes red \ (L \ {v}) ∪ (nodes blue ∪ L \ {v}) = nodes red ∪ nodes blue :=
      Nodes.ext fun u => by have := fun h => (forced u h).1.1.1; clear forced; sets
    clear forced
    have := G.size.cover L (L \ {v}) {v}
    refine (ih.forced_load source ⟨held, fun h => h.2 rfl⟩ (by rwa [values]) ?_).mono
    rw [values]
    exact roomy.imp_left (·.imp_right .inl)
  · clear ih forced
    have := G.size.eq_zero L
    exact game.mono

/-- Whether a position is covered. It is also looked up as it is, since plain `labels` may have forced loads left. -/
@[specialize] def cover (productive : Bool) (red blue : M) (calls transfers : Nat) : Bool :=
  let above := K.above (red ∪ blue)
  reachesFloor K floor T.tolls red blue above calls transfers ||
    let loads := forcedLoads K red blue above
    !isEmpty loads && matched K T productive (red \ loads) (blue ∪ loads) calls (transfers + K.size.total loads) ||
      matched K T productive red blue calls transfers

theorem of_cover (h : cover K T productive red blue calls transfers) :
    Covered G floor known productive (nodes red) (nodes blue) calls transfers := by
  intro k c t game known
  simp only [cover, Bool.or_eq_true, Bool.and_eq_true] at h
  obtain h | ⟨-, h⟩ | h := h
  · exact of_reachesFloor K h game
  · have ⟨before, emits⟩ := undo_loads K game _ Nodes.Subset.refl
    have covered := of_matched K T h
    rw [nodes_diff, nodes_union, Sums.total_eq] at covered
    exact (covered _ _ _ before fun m h => known m (h.imp_right (by omega))).mono
  · exact of_matched K T h k c t game known

/-- Where the heuristic is known to fall short and no load is forced, the ancestors need not be worked out. -/
@[specialize] def coverLikely (red blue : M) (calls transfers : Nat) : Bool :=
  T.tolls.isEmpty && isEmpty (red ∩ K.stored) && matched K T true red blue calls transfers ||
    cover K T true red blue calls transfers

theorem of_coverLikely (h : coverLikely K T red blue calls transfers) :
    Covered G floor known true (nodes red) (nodes blue) calls transfers :=
  (Bool.or_eq_true_iff.1 h).elim (fun h => of_matched K T (Bool.and_eq_true_iff.1 h).2) (of_cover K T)

end Verify.Labels

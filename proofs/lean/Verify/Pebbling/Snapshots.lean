import Verify.Pebbling.Paths

/-!
# The inequality of snapshots

On each path across a moment, a value is red at the moment, or is loaded again after it, or the first value is computed
again. A proof gives each path an amount, and charges it to all these events; for a load, to either the load or the
store that must come before. No move may be charged more than its price, and being red no more than the moment's
`multiplier` for each unit of size. The context holds only so much. So the extra moves cost at least the amounts, less
each multiplier times the room.

A value can be loaded or computed many times. To tell those moves apart, the first computes along one path, the *spine*,
cut time into *periods*, and a path is charged in each period in which its event could fall.

For example, let a value of size 5 be needed across a moment with room for 3, and let a transfer cost 1. Two paths of
that one edge get the amount 5 each, one for the load and one for the store. The multiplier is 2, and the bound is 4.
-/

namespace Verify.Pebbling
variable {G : Game}

/-- For each node, the first period that can follow its first compute, and the last in which that compute can be. -/
structure Periods where
  (first last : Array Nat)
  count : Nat

def Periods.after (S : Periods) (v : Nat) : Nat := S.first.getD v 0
def Periods.upTo (S : Periods) (v : Nat) : Nat := S.last.getD v S.count

/-- They are right for a play, if `period` gives the period of each time. -/
structure Periods.Fit (S : Periods) (P : Play G) (period : Nat → Nat) : Prop where
  after : ∀ v t, P.first v < t → S.after v ≤ period t
  upTo : ∀ v t, t ≤ P.first v → period t ≤ S.upTo v

/-- Period `k` ends with the first compute of `spine[k]`. -/
def Dag.periods (D : Dag G) (spine : List Nat) : Periods where
  first := spread G.n max 0 (spine.zipIdx.map fun seed => (seed.1, seed.2 + 1)) D.edges
  last := spread G.n min spine.length spine.zipIdx D.backwards
  count := spine.length

theorem Dag.periods_fit (D : Dag G) {spine : List Nat} (path : spine.Pairwise (Reaches G)) (P : Play G) :
    ∃ period, (D.periods spine).Fit P period := by
  let ended (t : Nat) (seed : Nat × Nat) := if P.first seed.1 < t then seed.2 + 1 else 0
  have listed {seed : Nat × Nat} (h : seed ∈ spine.zipIdx) : ∃ h : seed.2 < spine.length, spine[seed.2] = seed.1 :=
    List.getElem?_eq_some_iff.1 (List.mem_zipIdx_iff_getElem?.1 h)
  refine ⟨fun t => greatest spine.zipIdx (ended t), ?_, ?_⟩
  · refine spread_sound (fun v x => ∀ t, P.first v < t → x ≤ greatest spine.zipIdx (ended t)) (by simp)
      (fun _ _ _ hx hy t lt => Nat.max_le.2 ⟨hx t lt, hy t lt⟩) (List.forall_mem_map.2 fun seed member t lt => ?_)
      fun e he _ h t lt => h t (Nat.lt_trans (P.first_lt (D.edge_of_mem e he)) lt)
    exact Nat.le_trans (Nat.le_of_eq (if_pos lt).symm) (le_greatest (f := ended t) member)
  · refine spread_sound (fun v x => ∀ t, t ≤ P.first v → greatest spine.zipIdx (ended t) ≤ x)
      (fun _ t _ => greatest_le fun seed member => ?_) (fun _ _ _ hx hy t le => Nat.le_min.2 ⟨hx t le, hy t le⟩)
      (fun seed member t le => greatest_le fun other member' => ?_)
      fun e he _ h t le => h t (Nat.le_trans le (Nat.le_of_lt (P.first_lt (D.edge_of_mem_backwards e he))))
    · have := (listed member).1
      simp only [ended]; split <;> omega
    · obtain ⟨inside, node⟩ := listed member
      obtain ⟨inside', node'⟩ := listed member'
      have := fun lt => P.first_le (List.pairwise_iff_getElem.1 path _ _ inside inside' lt)
      simp only [ended]; grind

structure Moment where
  (node multiplier : Nat)
  paths : List Path

structure Snapshots where
  /-- The price of a call. With none, the proof speaks only of games that compute nothing twice. -/
  call : Option Nat
  transfer : Nat
  periods : Periods
  moments : List Moment

/-- The values that are red at the moment of `m` anyway. -/
def pinned (G : Game) (m : Nat) : List Nat := m :: if G.sliding then [] else G.parents m

/-- The most that being red may be charged. -/
def Moment.price (G : Game) (m : Moment) (u : Nat) : Nat :=
  m.multiplier * if u ∈ pinned G m.node then 0 else G.size u

/-- The most that red values can pay at a moment. -/
def Moment.allowance (G : Game) (m : Moment) : Nat := m.multiplier * (G.context - total (pinned G m.node) G.size)

theorem Moment.due_le (m : Moment) (P : Play G) (computed : m.node < G.n ∧ G.given m.node = false)
    {charges : List Charge} (within : Within charges (m.price G)) :
    due (eachOf G (P.red (P.first m.node + 1))) charges ≤ m.allowance G := by
  have computes := P.computes_first computed.1 computed.2
  have red : ∀ u ∈ pinned G m.node, P.red (P.first m.node + 1) u := by
    refine List.forall_mem_cons.2 ⟨(P.rules _ _).enters (.inl (.inl computes)), fun u member => ?_⟩
    have parent := fun h => computes.parent_red (u := u) ⟨computed.1, h⟩
    have := fun h h' => ((Play.Makes.keeps (.inl computes)).2 u (parent h) h').1
    grind
  have distinct : (pinned G m.node).Nodup := by
    have := P.dag.distinct _ computed.1
    have := fun h => Nat.lt_irrefl _ (P.first_lt (u := m.node) ⟨computed.1, h⟩)
    unfold pinned; split <;> simp [*]; assumption
  let others := ((List.range G.n).filter (P.red (P.first m.node + 1))).filter (· ∉ pinned G m.node)
  have room := total_le_room (G := G) (l := pinned G m.node ++ others) (set := P.red (P.first m.node + 1))
    (List.nodup_append.2 ⟨distinct, (List.nodup_range.filter _).filter _, by grind⟩)
    fun u member => have : P.red (P.first m.node + 1) u := by grind
      ⟨Play.lt_of_red this, this⟩
  have fits : G.room (P.red (P.first m.node + 1)) ≤ G.context := (P.fits _).1
  refine Nat.le_trans within.due_le ?_
  simp only [eachOf, total_map, price, total_mul]
  rw [total_append, total_filter (p := (· ∉ pinned G m.node))] at room
  simp only [decide_not, Bool.not_eq_true', decide_eq_false_iff_not, ite_not] at room
  exact Nat.mul_le_mul_left _ (by omega)

/-- A value that is larger than the memory is never stored or loaded. -/
def canStore (G : Game) (u : Nat) : Bool := G.memory.all (G.size u ≤ ·)

theorem Play.Does.canStore {P : Play G} {t u : Nat} (loads : P.Does .load t u) : canStore G u := by
  have := total_le_room (G := G) (l := [u]) (set := P.blue t) (by simp)
    (by simpa using ⟨Play.Enters.lt (.inr loads), (P.rules t u).load loads⟩)
  exact Option.all_eq_true .. |>.2 fun memory limit => decide_eq_true (Nat.le_trans this ((P.fits t).2 memory limit))

namespace Snapshots
variable (G) (S : Snapshots)

/-- If nothing is computed twice, the head is made after the load, and for the first time. -/
def load (m : Moment) (path : Path) (link : Link) : Charge :=
  { node := link.tail, amount := path.amount, first := S.periods.after m.node
    last := S.periods.upTo (if S.call.isNone ∧ 0 < G.size link.head then link.head else path.stop) }

def loads (m : Moment) (path : Path) : List Charge :=
  (path.links.filter fun link => !link.store && canStore G link.tail).map (S.load G m path)

def stores (_ : Moment) (path : Path) : List Charge :=
  (path.links.filter fun link => link.store && canStore G link.tail).map ({ node := ·.tail, amount := path.amount })

def computes (m : Moment) (path : Path) : List Charge :=
  if S.call.isNone ∨ G.given path.start then []
  else
    [{ node := path.start, amount := path.amount, first := S.periods.after m.node, last := S.periods.upTo path.stop }]

/-- The charges of one kind, of all paths. -/
def all (charges : Moment → Path → List Charge) : List Charge := S.moments.flatMap fun m => m.paths.flatMap (charges m)

/-- The path crosses, and what it charges can happen. -/
def IsPath (m : Moment) (path : Path) : Prop :=
  path.Crosses G m.node ∧ (0 < path.amount → 0 < G.size path.start) ∧
    ∀ link ∈ path.links, link.store → G.start.blue link.tail = false

/-- The node is computed, the paths cross, and no red value is overcharged. -/
def IsMoment (m : Moment) : Prop :=
  (m.node < G.n ∧ G.given m.node = false) ∧ (∀ path ∈ m.paths, IsPath G m path) ∧
    Within (m.paths.flatMap Path.onValues) (m.price G)

structure Valid : Prop where
  periods : ∀ P : Play G, ∃ period, S.periods.Fit P period
  moments : ∀ m ∈ S.moments, IsMoment G m
  loads : Within (S.all (S.loads G)) (S.transfer * G.size ·)
  stores : Within (S.all (stores G)) (S.transfer * G.size ·)
  computes : Within (S.all (S.computes G)) (S.call.getD 0 * G.cost ·)

/-- The least price of the extra moves. -/
def extra : Nat := total S.moments (total ·.paths Path.amount) - total S.moments (Moment.allowance G)

variable {G S} {P : Play G} {period : Nat → Nat}

/-- Events with their periods in place of their times. -/
def inPeriods (period : Nat → Nat) (events : List (Nat × Nat)) : List (Nat × Nat) :=
  events.map fun e => (e.1, period e.2)

/-- One of the events that a path charges happens. -/
theorem path_due (fit : S.periods.Fit P period) (once : S.call = none → P.Once) {m : Moment} {path : Path}
    (valid : IsPath G m path) :
    path.amount ≤ due (eachOf G (P.red (P.first m.node + 1))) path.onValues +
      due (inPeriods period P.reloads) (S.loads G m path) + due (inPeriods (fun _ => 0) P.spills) (stores G m path) +
      due (inPeriods period P.recomputes) (S.computes G m path) := by
  obtain ⟨crosses, sized, stored⟩ := valid
  have ⟨done, pending⟩ := crosses.times P
  rcases P.trace crosses.leads (fun _ => done) pending (crosses.makes_stop P) with
    ⟨link, member, red | ⟨edge, t, s, after, before, by_stop, reload, computes⟩⟩ | ⟨t, after, by_stop, makes⟩
  · have := path.le_due (G := G) member (Play.lt_of_red red) red
    omega
  · have loaded := (P.mem_events.1 reload).1
    cases store : link.store
    · suffices path.amount ≤ due (inPeriods period P.reloads) (S.loads G m path) by omega
      refine le_due (S.load G m path link) (link.tail, period t)
        (List.mem_map_of_mem (by simp [member, store, loaded.canStore])) (List.mem_map.2 ⟨_, reload, rfl⟩)
        ⟨rfl, fit.after _ _ after, fit.upTo _ _ ?_⟩
      split
      next h => have := once (by simpa using h.1) s _ (.inl computes); omega
      next => omega
    · suffices path.amount ≤ due (inPeriods (fun _ => 0) P.spills) (stores G m path) by omega
      obtain ⟨r, stores⟩ := loaded.stored (stored link member store)
      exact le_due { node := link.tail, amount := path.amount } (link.tail, 0)
        (List.mem_map.2 ⟨link, by simp [member, store, loaded.canStore], rfl⟩)
        (List.mem_map.2 ⟨(_, r), P.mem_events.2 ⟨stores, edge.not_sink⟩, rfl⟩) ⟨rfl, Nat.le_refl _, Nat.le_refl _⟩
  · have again : P.first path.start < t := by omega
    by_cases priced : S.call = none
    · have := once priced t _ makes again
      omega
    suffices path.amount ≤ due (inPeriods period P.recomputes) (S.computes G m path) by omega
    have computes := (makes.again again).1
    rw [Snapshots.computes, if_neg (by simp [priced, computes.not_given])]
    exact le_due ⟨_, path.amount, _, _⟩ (path.start, period t) (List.mem_singleton_self _)
      (List.mem_map.2 ⟨(_, t), P.mem_events.2 ⟨computes, again⟩, rfl⟩) ⟨rfl, fit.after _ _ after, fit.upTo _ _ by_stop⟩

/-- **The snapshot bound.** -/
theorem Valid.extra_le (valid : S.Valid G) (P : Play G) (once : S.call = none → P.Once) :
    S.extra G ≤ S.call.getD 0 * P.extraCalls + S.transfer * P.extraTransfers := by
  obtain ⟨period, fit⟩ := valid.periods P
  have paths := total_mono fun m hm => total_mono fun path hp => path_due fit once ((valid.moments m hm).2.1 path hp)
  have red := total_mono fun (m : Moment) hm => m.due_le P (valid.moments m hm).1 (valid.moments m hm).2.2
  have loads := valid.loads.due_le (events := inPeriods period P.reloads)
  have stores := valid.stores.due_le (events := inPeriods (fun _ => 0) P.spills)
  have computes := valid.computes.due_le (events := inPeriods period P.recomputes)
  simp only [all, due_flatMap, total_add, inPeriods, total_map, total_mul] at paths red loads stores computes
  refine Nat.sub_le_of_le_add (Nat.le_trans paths ?_)
  simp only [Play.extraCalls, Play.extraTransfers, Nat.mul_add]
  omega

end Snapshots
end Verify.Pebbling

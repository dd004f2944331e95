-- The guarded store. EntryStore explains tickets, marks and generations; Envelope reads the layout written here.

local HEADER, HEADER_BYTES, MARK_BYTES = '>BBc8c8ddH', 36, 16
local ANY_VALUE, SHORTEST_VALUE = -1, 13

-- The entry that `open` last read. Operations share it, since Lua's garbage costs as much as the commands.
-- `value_at` is where its value starts in `raw`, or false.
local entry = {
  raw = false, watched = false, ticket = NOBODY, ticket_at = 0, fresh_until = 0, value_at = false, marks = {},
}

local function drop()
  entry.value_at, entry.ticket, entry.ticket_at, entry.fresh_until = false, NOBODY, 0, 0
end

-- Reads the entry as it counts now: without expired marks, and without what belongs to another generation.
local function open(key)
  local raw = redis.pcall('GET', key)
  drop()
  entry.raw, entry.watched = raw, false
  if next(entry.marks) then
    entry.marks = {}
  end
  if type(raw) ~= 'string' or #raw < HEADER_BYTES then
    return
  end
  local version, watched, made_in, ticket, ticket_at, fresh_until, marks = struct.unpack(HEADER, raw)
  local value_at = HEADER_BYTES + marks * MARK_BYTES + 1
  if version ~= VERSION or #raw < value_at - 1 then
    return
  end
  entry.watched = watched == 1
  if made_in == generation() then
    entry.ticket, entry.ticket_at, entry.fresh_until = ticket, ticket_at, fresh_until
    entry.value_at = #raw - value_at + 1 >= SHORTEST_VALUE and value_at
  end
  for at = HEADER_BYTES + 1, value_at - 1, MARK_BYTES do
    local owner, deadline = struct.unpack('>c8d', raw, at)
    if deadline > now then
      entry.marks[owner] = deadline
    else
      drop()
    end
  end
end

-- Writes the entry, with a new value if one is given, for as long as its marks stand and for at least `life`, which
-- may be math.huge.
local function save(key, life, value)
  local marks, count = '', 0
  for owner, deadline in next, entry.marks do
    marks, count = marks .. struct.pack('>c8d', owner, deadline), count + 1
    life = math.max(life, deadline - now)
  end
  if life <= 0 then
    if entry.raw then
      redis.call('DEL', key)
    end
    return
  end
  local raw = struct.pack(HEADER, VERSION, entry.watched and 1 or 0, generation(), entry.ticket, entry.ticket_at,
      entry.fresh_until, count) .. marks .. (value or entry.value_at and entry.raw:sub(entry.value_at) or '')
  if life == math.huge then
    redis.call('SET', key, raw)
  else
    redis.call('SET', key, raw, 'PX', string.format('%.0f', math.ceil(life)))
  end
end

local function remaining_life(key)
  if not entry.value_at and entry.ticket == NOBODY then
    return 0
  end
  local left = redis.call('PTTL', key)
  return left == -1 and math.huge or left
end

local function wake(key)
  if entry.watched then
    entry.watched = false
    redis.pcall('PUBLISH', wake_channel, key)
  end
end

-- Answers with a usable value, or else gives a ticket, or else asks for a wake-up.
local function take(key, op, wants_ticket)
  open(key)
  if entry.value_at and entry.fresh_until > now and entry.raw:sub(entry.value_at, entry.value_at + 7) == op.format
      and op.stamp ~= entry.fresh_until and op.stamp ~= ANY_VALUE then
    return HIT, entry.raw
  end
  local marked = next(entry.marks) ~= nil
  if marked or not wants_ticket then
    if not entry.watched then
      entry.watched = true
      save(key, math.max(remaining_life(key), marked and 0 or op.millis))
    end
    if not marked then
      return BUSY
    end
    local last = now
    for _, deadline in pairs(entry.marks) do
      last = math.max(last, deadline)
    end
    return IS_MARKED, struct.pack('>d', last - now)
  end
  local life = math.max(remaining_life(key), op.millis)
  if entry.ticket == NOBODY then
    entry.ticket, entry.ticket_at = op.id, now
  end
  save(key, life)
  return TICKET, struct.pack('>c8d', entry.ticket, now - entry.ticket_at)
end

function operations.TAKE(key, op)
  return take(key, op, true)
end

function operations.WATCH(key, op)
  return take(key, op, false)
end

-- Stores the body if op.id is still the ticket. A change also ends its own mark, and otherwise leaves nothing.
local function store(key, op, body, is_change)
  open(key)
  local accepted = body ~= '' and entry.ticket == op.id
  if not accepted and not is_change then
    return REFUSED
  end
  local had_mark = entry.marks[op.id]
  entry.marks[op.id] = nil
  drop()
  if accepted then
    entry.fresh_until = now + op.millis
  end
  wake(key)
  save(key, accepted and op.millis + (op.keep < 0 and math.huge or op.keep) or 0, accepted and body)
  if had_mark and not next(entry.marks) then
    redis.call('ZREM', MARKED, key)
  end
  return (accepted or body == '') and DONE or REFUSED
end

function operations.FILL(key, op, body)
  return store(key, op, body, false)
end

function operations.FINISH(key, op, body)
  local answer = store(key, op, body, true)
  add_to_filters(key)
  return answer
end

local function mark(key, op, with_ticket)
  open(key)
  if not entry.marks[op.id] then
    drop()
    if with_ticket and not next(entry.marks) then
      entry.ticket, entry.ticket_at = op.id, now
    end
  end
  entry.marks[op.id] = math.max(entry.marks[op.id] or 0, now + op.millis)
  save(key, 0)
  note_marked(key, now + op.millis)
  add_to_filters(key)
  return DONE
end

function operations.MARK(key, op)
  return mark(key, op, true)
end

function operations.HOLD(key, op)
  return mark(key, op, false)
end

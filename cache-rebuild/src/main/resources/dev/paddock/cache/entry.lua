-- The guarded store. EntryStore explains tickets, marks and generations; Envelope reads the layout written here.

local HEADER, HEADER_BYTES, MARK_BYTES = '>BBc8c8ddH', 36, 16
local ANY_VALUE, SHORTEST_VALUE = -1, 13

local function drop(entry)
  entry.value, entry.ticket, entry.ticket_at, entry.fresh_until = nil, NOBODY, 0, 0
end

-- The entry as it counts now: without expired marks, and without what belongs to another generation.
local function open(key)
  local raw = redis.pcall('GET', key)
  local entry = {exists = raw ~= false, watched = false, ticket = NOBODY, ticket_at = 0, fresh_until = 0, marks = {}}
  if type(raw) ~= 'string' or #raw < HEADER_BYTES then
    return entry
  end
  local version, watched, made_in, ticket, ticket_at, fresh_until, marks = struct.unpack(HEADER, raw)
  local value_at = HEADER_BYTES + marks * MARK_BYTES + 1
  if version ~= VERSION or #raw < value_at - 1 then
    return entry
  end
  entry.raw, entry.watched = raw, watched == 1
  if made_in == generation() then
    entry.ticket, entry.ticket_at, entry.fresh_until = ticket, ticket_at, fresh_until
    entry.value = #raw - value_at + 1 >= SHORTEST_VALUE and raw:sub(value_at) or nil
  end
  for at = HEADER_BYTES + 1, value_at - 1, MARK_BYTES do
    local owner, deadline = struct.unpack('>c8d', raw, at)
    if deadline > now then
      entry.marks[owner] = deadline
    else
      drop(entry)
    end
  end
  return entry
end

-- Writes the entry for as long as its marks stand, and for at least `life`, which may be math.huge.
local function save(key, entry, life)
  local marks = {}
  for owner, deadline in pairs(entry.marks) do
    marks[#marks + 1] = struct.pack('>c8d', owner, deadline)
    life = math.max(life, deadline - now)
  end
  if life <= 0 then
    if entry.exists then
      redis.call('DEL', key)
    end
    return
  end
  local raw = struct.pack(HEADER, VERSION, entry.watched and 1 or 0, generation(), entry.ticket, entry.ticket_at,
      entry.fresh_until, #marks) .. table.concat(marks) .. (entry.value or '')
  if life == math.huge then
    redis.call('SET', key, raw)
  else
    redis.call('SET', key, raw, 'PX', math.ceil(life))
  end
end

local function remaining_life(key, entry)
  if not entry.value and entry.ticket == NOBODY then
    return 0
  end
  local left = redis.call('PTTL', key)
  return left == -1 and math.huge or left
end

local function wake(key, entry)
  if entry.watched then
    entry.watched = false
    redis.pcall('PUBLISH', wake_channel, key)
  end
end

-- Answers with a usable value, or else gives a ticket, or else asks for a wake-up.
local function take(key, op, wants_ticket)
  local entry = open(key)
  if entry.value and entry.fresh_until > now and entry.value:sub(1, 8) == op.format
      and op.stamp ~= entry.fresh_until and op.stamp ~= ANY_VALUE then
    return HIT, entry.raw
  end
  local marked = next(entry.marks) ~= nil
  if marked or not wants_ticket then
    if not entry.watched then
      entry.watched = true
      save(key, entry, math.max(remaining_life(key, entry), marked and 0 or op.millis))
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
  local life = math.max(remaining_life(key, entry), op.millis)
  if entry.ticket == NOBODY then
    entry.ticket, entry.ticket_at = op.id, now
  end
  save(key, entry, life)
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
  local entry = open(key)
  local accepted = body ~= '' and entry.ticket == op.id
  if not accepted and not is_change then
    return REFUSED
  end
  local had_mark = entry.marks[op.id]
  entry.marks[op.id] = nil
  drop(entry)
  if accepted then
    entry.value, entry.fresh_until = body, now + op.millis
  end
  wake(key, entry)
  save(key, entry, accepted and op.millis + (op.keep < 0 and math.huge or op.keep) or 0)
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
  local entry = open(key)
  if not entry.marks[op.id] then
    drop(entry)
    if with_ticket and not next(entry.marks) then
      entry.ticket, entry.ticket_at = op.id, now
    end
  end
  entry.marks[op.id] = math.max(entry.marks[op.id] or 0, now + op.millis)
  save(key, entry, 0)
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

-- The registry of near-cache leases: one hash per namespace, explained in NearLink. Its field `term` says under which
-- primary it began, and when. Each cache has a field, named by its channel, that holds the number of its last
-- announcement and each leased node with its deadline.

local function registry_start(registry)
  local term = redis.call('HGET', registry, 'term')
  if term and term:byte(1) == VERSION and term:sub(10) == server then
    return (struct.unpack('>d', term, 2))
  end
  redis.call('DEL', registry)
  redis.call('HSET', registry, 'term', struct.pack('>Bd', VERSION, now) .. server)
  return now
end

-- The last announcement's number, and the live leases other than that of `except`, packed.
local function leases(registry, channel, except)
  local raw = redis.call('HGET', registry, channel) or struct.pack('>d', 0)
  local live = {}
  for at = 9, #raw, 16 do
    local node, deadline = struct.unpack('>c8d', raw, at)
    if deadline > now and node ~= except then
      live[#live + 1] = raw:sub(at, at + 15)
    end
  end
  return struct.unpack('>d', raw), table.concat(live)
end

function operations.GREET(registry)
  registry_start(registry)
  return DONE
end

-- The body is a channel and a message. Answers with the time, the registry's start and the leases to wait for.
function operations.ANNOUNCE(registry, _, body)
  local channel, rest = struct.unpack('s', body)
  local start = registry_start(registry)
  local number, live = leases(registry, channel)
  redis.call('HSET', registry, channel, struct.pack('>d', number + 1) .. live)
  redis.call('PUBLISH', channel, struct.pack('>Bdd', VERSION, start, number + 1) .. body:sub(rest))
  return DONE, struct.pack('>dd', now, start) .. live
end

-- Leases op.id for op.millis, or ends its lease if that is 0, and echoes the message to the node's own channel.
function operations.BEAT(registry, op, body)
  local channel, own_channel, rest = struct.unpack('ss', body)
  local start = registry_start(registry)
  local number, live = leases(registry, channel, op.id)
  local own = op.millis > 0 and struct.pack('>c8d', op.id, now + op.millis) or ''
  redis.call('HSET', registry, channel, struct.pack('>d', number) .. live .. own)
  redis.call('PUBLISH', own_channel, struct.pack('>Bdd', VERSION, start, number) .. body:sub(rest))
  return DONE
end

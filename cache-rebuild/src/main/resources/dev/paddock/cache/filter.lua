-- The Bloom filter of one hash tag. Header and bits are one string, so they are evicted together. The header names
-- the generation, so a filter that may have missed additions lets every key through. It also states the size, so
-- nodes without a filter of their own add their keys too.
--
-- A rebuild opens the next filter, which from then on gets every addition, and only then reads the source. A change
-- that was marked earlier may commit later and never finish, so the keys marked at that moment are added as well.

local FILTER_HEADER, FILTER_HEADER_BYTES = '>Bc8c8dB', 32
local BUILD_LIFE = 6 * 3600 * 1000

local function filter(name)
  if filters[name] == nil then
    local found = false
    local header = redis.pcall('GETRANGE', name, 0, FILTER_HEADER_BYTES - 1)
    if type(header) == 'string' and #header == FILTER_HEADER_BYTES then
      local version, made_in, build, bits, hashes = struct.unpack(FILTER_HEADER, header)
      if version == VERSION and made_in == generation()
          and redis.call('STRLEN', name) == FILTER_HEADER_BYTES + bits / 8 then
        found = {build = build, bits = bits, hashes = hashes}
      end
    end
    filters[name] = found
  end
  return filters[name]
end

-- Iterates over the key's bit offsets, as FilterBits does.
local function offsets(of, key)
  local hash = redis.sha1hex(key)
  local at, step = tonumber(hash:sub(1, 12), 16) % of.bits, tonumber(hash:sub(13, 24), 16) % of.bits
  local i = 0
  return function()
    if i < of.hashes then
      i = i + 1
      at = (at + step + i) % of.bits
      return FILTER_HEADER_BYTES * 8 + at
    end
  end
end

local function add_to(name, key)
  local found = filter(name)
  if found then
    for offset in offsets(found, key) do
      redis.call('SETBIT', name, offset, 1)
    end
  end
end

local function add_to_filters(key)
  add_to(FILTER, key)
  add_to(NEXT_FILTER, key)
end

local marked_until = 0

local function note_marked(key, deadline)
  redis.call('ZADD', MARKED, 'GT', deadline, key)
  if deadline > marked_until then
    marked_until = deadline
    redis.call('ZREMRANGEBYSCORE', MARKED, '-inf', now)
    if redis.call('PTTL', MARKED) < deadline - now then
      redis.call('PEXPIRE', MARKED, math.ceil(deadline - now))
    end
  end
end

function operations.SIFT(key)
  local found = filter(FILTER)
  if not found then
    return NO_FILTER
  end
  for offset in offsets(found, key) do
    if redis.call('GETBIT', FILTER, offset) == 0 then
      return FILTERED
    end
  end
  return DONE
end

-- The three steps of a rebuild take the upload key. op.id names the build; the body holds the bits and hashes.
function operations.BEGIN_FILTER(upload, op, body)
  local bits, hashes = struct.unpack('>dB', body)
  local header = struct.pack(FILTER_HEADER, VERSION, generation(), op.id, bits, hashes)
  redis.call('SET', NEXT_FILTER, header, 'PX', BUILD_LIFE)
  redis.call('SETBIT', NEXT_FILTER, FILTER_HEADER_BYTES * 8 + bits - 1, 0)
  redis.call('SET', upload, string.rep('\0', FILTER_HEADER_BYTES), 'PX', BUILD_LIFE)
  filters[NEXT_FILTER] = nil
  for _, key in ipairs(redis.call('ZRANGE', MARKED, 0, -1)) do
    add_to(NEXT_FILTER, key)
  end
  return DONE
end

-- Whether this build is still the open one, with op.stamp bytes of its bits uploaded.
local function is_building(upload, op)
  local open = filter(NEXT_FILTER)
  return open and open.build == op.id and redis.call('STRLEN', upload) == FILTER_HEADER_BYTES + op.stamp
end

function operations.UPLOAD_FILTER(upload, op, body)
  if not is_building(upload, op) then
    return REFUSED
  end
  redis.call('APPEND', upload, body)
  return DONE
end

function operations.SWAP_FILTER(upload, op)
  if not is_building(upload, op) then
    return REFUSED
  end
  redis.call('BITOP', 'OR', FILTER, NEXT_FILTER, upload)
  redis.call('UNLINK', NEXT_FILTER, upload)
  filters = {}
  return DONE
end

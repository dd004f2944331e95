-- The lock script is ledger.lua, line.lua and batch.lua, joined. It runs one batch of one client's requests.
--
-- KEYS[1]  the ledger of the hash tag       ARGV[1]  one letter per request
-- KEYS[2+] each request's lock key          ARGV[2]  the client's lease, in ms
--                                           ARGV[3]  the client's UUID
--                                           ARGV[4]  the client's epoch, explained in Lane.java
--                                           ARGV[5]  the id of the server that runs it
--                                           ARGV[6]  for how many ms that server has surely been the primary
--                                           ARGV[7]  'R' if the client knew another primary less than a lease ago;
--                                                    'M' if slots can have moved here, but no promotion or failover
--                                           ARGV[8+] each request's owner
--
-- The ledger is a hash that outlives all locks. It gives grant numbers, shows when the primary has changed, and lists
-- the clients whose earlier batches must no longer run.

local call = redis.call
local ledger, leaseText, client = KEYS[1], ARGV[2], ARGV[3]
local HOUR = 3600000

-- Set by readClock and openLedger, which a batch of uncontended releases never needs.
local now, micros, last, grantsFrom, overtaken
local numbered = false

local function readClock()
  if now then return end
  local time = call('TIME')
  micros = time[1] * 1000000 + time[2]
  now = math.floor(micros / 1000)
end

-- Returns the time from which this server may grant. A new primary may have lost grants, so it waits out the longest
-- lease in use, counted from when it is first known to have been the primary.
local function reviewLedger(server, longest, longestAt, from, lastGrantAt)
  local lease, since = tonumber(leaseText), now - tonumber(ARGV[6])
  local succeeded = server and server ~= ARGV[5]
  if succeeded and string.find(ARGV[7], 'M') and lastGrantAt > since then
    -- The ledger was written elsewhere while this server was running: its slot has moved, with all its keys.
    since = 0
  elseif server == ARGV[5] then
    since = math.min(since, tonumber(call('HGET', ledger, 'since')))
  end
  if succeeded or string.find(ARGV[7], 'R') then
    from = math.max(from, since + math.max(longest, lease))
  end
  if lease >= longest or now > longestAt + longest + HOUR then
    longest, longestAt = lease, now
  end
  call('HSET', ledger, 'format', '1', 'server', ARGV[5], 'since', since, 'from', from,
    'lease', longest, 'leaseAt', longestAt)
  return from
end

local function openLedger()
  if last then return end
  readClock()
  local format, server, stored, from, longest, longestAt, fence =
    unpack(call('HMGET', ledger, 'format', 'server', 'last', 'from', 'lease', 'leaseAt', client))
  if format and format ~= '1' then
    error('ERR this namespace holds locks of format ' .. format .. ': upgrade Paddock', 0)
  end
  stored, from, longest, longestAt = tonumber(stored) or 0, tonumber(from) or 0, tonumber(longest) or 0,
    tonumber(longestAt) or 0
  local lease = tonumber(leaseText)
  if server ~= ARGV[5] or string.find(ARGV[7], 'R') or lease > longest
    or now > longestAt + (lease == longest and 60000 or longest + HOUR) then
    from = reviewLedger(server, longest, longestAt, from, stored / 1000)
  end
  grantsFrom = from
  overtaken = fence and tonumber(ARGV[4]) < tonumber(string.match(fence, '%d+'))
  last = math.max(stored, micros - 1)
end

-- Rises with the server's clock, so it also rises after the ledger is lost.
local function nextNumber()
  last, numbered = last + 1, true
  return last
end

-- A name with one claim is a string: SET NX PX of its owner, '<X, R or permits> <UUID> <serial> <ms> <pid@host>'.
-- A second claim widens that same key into a sorted set, the line, which vanishes with its last claim. So a name is
-- free exactly when SET NX succeeds, and nobody can overtake a waiter.
--
-- Each claim has two members in the line, and their scores fall into bands:
--
--   'e' .. owner   its expiry, in ms               below 1e14
--   'p' .. owner   held since (ms), plus 1e14      exclusive, or 2e14 if revoked
--                  held since (ms), plus 3e14      shared, or 4e14 if revoked
--                  its arrival number              waiting: from 1e15
--
-- Only its owner moves a claim's expiry; a grant does not. Dead waiters therefore run out together, not in turn.
--
-- These functions are made on first use, which keeps them off the uncontended path.
local function makeLine()
  local BAND, EXCLUSIVE, SHARED, WAITING = 1e14, 1e14, 3e14, 1e15
  local line = {}

  local function isRevoked(place)
    return place < WAITING and math.floor(place / BAND) % 2 == 0
  end

  local function isExclusive(owner)
    return not string.find(owner, '^[R%d]')
  end

  local function placeOf(key, owner)
    return tonumber(call('ZSCORE', key, 'p' .. owner))
  end

  local function firstFrom(key, score)
    local found = call('ZRANGEBYSCORE', key, score, '+inf', 'WITHSCORES', 'LIMIT', '0', '1')
    return found[1] and string.sub(found[1], 2), tonumber(found[2])
  end

  local function remove(key, owner)
    return call('ZREM', key, 'p' .. owner, 'e' .. owner)
  end

  -- In this order, because a full server refuses ZADD only as a script's first write.
  local function keepAlive(key, owner)
    call('PEXPIRE', key, math.max(call('PTTL', key), tonumber(leaseText)))
    call('ZADD', key, now + leaseText, 'e' .. owner)
  end

  -- Removes the claims that have run out, and returns the next expiry.
  local function purge(key)
    while true do
      local owner, expiry = firstFrom(key, '-inf')
      if not owner or expiry > now then return expiry end
      remove(key, owner)
    end
  end

  -- Grants to the waiters at the front, and wakes each but `caller`, whose grant number it returns.
  local function admit(key, caller)
    openLedger()
    if now < grantsFrom then return end
    local owner, place = firstFrom(key, '1e14')
    if not owner or place < SHARED then return end
    local holders, own = 0, nil
    if place < WAITING then
      holders = call('ZCOUNT', key, '1e14', '(1e15')
      owner = firstFrom(key, '1e15')
    end
    while owner do
      local mode, uuid, serial = string.match(owner, '^(%S+) (%S+) (%S+)')
      if holders >= (mode == 'X' and 1 or tonumber(mode) or math.huge) then break end
      call('ZADD', key, (mode == 'X' and EXCLUSIVE or SHARED) + now, 'p' .. owner)
      if owner == caller then
        own = nextNumber()
      else
        -- Only a hint: a waiter that misses it finds the grant when it next looks.
        redis.pcall('PUBLISH', string.match(ledger, '^[^{]*') .. uuid, string.format('%s %.0f', serial, nextNumber()))
      end
      holders = holders + 1
      owner = mode ~= 'X' and firstFrom(key, '1e15')
    end
    return own
  end

  -- Turns a string into a line, if it is one.
  local function widen(key, sole)
    if not sole then return end
    local left = math.max(call('PTTL', key), 0) + 1
    local since = tonumber(string.match(sole, '^%S+ %S+ %S+ (%d+)')) or now
    call('DEL', key)
    call('ZADD', key, now + left, 'e' .. sole, (isExclusive(sole) and EXCLUSIVE or SHARED) + since, 'p' .. sole)
    call('PEXPIRE', key, left)
  end

  -- A grant number; or minus the ms until a claim may run out; or 0 if the claim is not in the line.
  local function look(key, owner, joins)
    local nextExpiry = purge(key) or now + leaseText
    local place = placeOf(key, owner)
    if not place and joins then
      place = nextNumber()
      call('ZADD', key, place, 'p' .. owner)
    end
    if not place or isRevoked(place) then return 0 end
    keepAlive(key, owner)
    return place < WAITING and nextNumber() or admit(key, owner) or now - nextExpiry
  end

  function line.join(key, owner, sole, waits)
    if sole and not waits and (isExclusive(sole) or isExclusive(owner)) then return -1 end
    widen(key, sole)
    local result = look(key, owner, true)
    if result < 0 and not waits then remove(key, owner) end
    return result
  end

  -- Never joins again: a late wake-up for the earlier place would then be taken for a grant.
  function line.poll(key, owner)
    return look(key, owner, false)
  end

  function line.leave(key, owner)
    remove(key, owner)
    if purge(key) then admit(key) end
    return 1
  end

  function line.renew(key, owner)
    purge(key)
    local place = placeOf(key, owner)
    if not place or place >= WAITING or isRevoked(place) then return 0 end
    keepAlive(key, owner)
    return 1
  end

  function line.downgrade(key, owner, sole)
    widen(key, sole)
    purge(key)
    local place = placeOf(key, owner)
    if place and place < SHARED then call('ZADD', key, place - EXCLUSIVE + SHARED, 'p' .. owner) end
    admit(key)
    return 1
  end

  -- The number of waiters, then for each holder: owner, since, whether exclusive, whether revoked.
  function line.inspect(key, sole, revokes)
    if sole and not revokes then
      return {0, sole, tonumber(string.match(sole, '^%S+ %S+ %S+ (%d+)')) or now, isExclusive(sole) and 1 or 0, 0}
    end
    widen(key, sole)
    purge(key)
    admit(key)
    local report = {call('ZCOUNT', key, '1e15', '+inf')}
    local holders = call('ZRANGEBYSCORE', key, '1e14', '(1e15', 'WITHSCORES')
    for i = 1, #holders, 2 do
      local place = tonumber(holders[i + 1])
      if revokes and not isRevoked(place) then
        place = place + BAND
        call('ZADD', key, place, holders[i])
      end
      for _, value in ipairs({
        string.sub(holders[i], 2), place % BAND, place < SHARED and 1 or 0, isRevoked(place) and 1 or 0,
      }) do
        report[#report + 1] = value
      end
    end
    return report
  end

  return line
end

-- Runs the requests in order, and returns one result for each: a number, a list, or the text of an error.
-- Every request is safe to repeat. Request.java names the letters.

local madeLine
local function line()
  readClock()
  madeLine = madeLine or makeLine()
  return madeLine
end

-- The owner of a name that has one claim. Unlike GET, MGET takes a line for a missing key.
local function soleOwner(key)
  return call('MGET', key)[1]
end

local function run(letter, key, owner)
  if letter == 'r' then
    local sole = soleOwner(key)
    if sole == owner then return call('DEL', key) end
    return sole and 0 or line().leave(key, owner)
  elseif letter == 'n' then
    local sole = soleOwner(key)
    if sole == owner then return call('PEXPIRE', key, leaseText) end
    return sole and 0 or line().renew(key, owner)
  elseif letter == 'o' then
    -- Finds a missing permission now, and not halfway through a request. The key is that of no name.
    for _, command in ipairs({
      {'TIME'}, {'DEL', key}, {'SET', key, '', 'XX'}, {'MGET', key}, {'PTTL', key}, {'PEXPIRE', key, '1'},
      {'ZADD', key, 'XX', '0', ''}, {'ZREM', key, ''}, {'ZSCORE', key, ''}, {'ZCOUNT', key, '0', '0'},
      {'ZRANGEBYSCORE', key, '0', '0'}, {'HGET', key, ''}, {'HMGET', key, ''}, {'HRANDFIELD', key},
      {'HDEL', key, ''}, {'HSET', key, '', ''}, {'DEL', key},
    }) do
      local reply = redis.pcall(unpack(command))
      if type(reply) == 'table' and reply.err then return reply.err .. ' (' .. command[1] .. ')' end
    end
    openLedger()
    return nextNumber()
  end

  openLedger()
  if overtaken and (letter == 'a' or letter == 't' or letter == 'v') then
    return 'TRYAGAIN the request was voided along with an earlier one that had failed'
  elseif letter == 'a' or letter == 't' then
    if now < grantsFrom then return 'HOLDBACK ' .. (grantsFrom - now) end
    if call('SET', key, owner, 'NX', 'PX', leaseText) then return nextNumber() end
    local sole = soleOwner(key)
    return sole == owner and nextNumber() or line().join(key, owner, sole, letter == 'a')
  elseif letter == 'p' then
    if now < grantsFrom then return 'HOLDBACK ' .. (grantsFrom - now) end
    return soleOwner(key) and 0 or line().poll(key, owner)
  elseif letter == 'd' then
    local sole = soleOwner(key)
    return sole and sole ~= owner and 0 or line().downgrade(key, owner, sole)
  elseif letter == 'i' or letter == 'v' then
    return line().inspect(key, soleOwner(key), letter == 'v')
  elseif letter == 'f' then
    -- The client has given up on a batch that may still arrive, and would then undo the releases that follow here.
    if overtaken then return 0 end
    call('HSET', ledger, client, string.format('%s %.0f', ARGV[4], now))
    local sample = call('HRANDFIELD', ledger, '32', 'WITHVALUES')
    for i = 1, #sample, 2 do
      local at = string.match(sample[i + 1], ' (%d+)$')
      if at and now - at > HOUR then call('HDEL', ledger, sample[i]) end
    end
  end
  return 1
end

local letters, results = ARGV[1], {}
-- Renewals keep the ledger current too, but must work when a full server refuses to write it.
-- While its slot is being moved, a renewal comes alone, with its own key in the ledger's place.
if ledger ~= KEYS[2] and (string.find(letters, '^n') or string.find(ARGV[7], 'R')) then pcall(openLedger) end
for i = 1, #letters do
  local ok, result = pcall(run, string.sub(letters, i, i), KEYS[i + 1], ARGV[i + 7])
  if not ok then
    result = type(result) == 'table' and result.err or tostring(result)
    -- The whole call must fail for the client to look for the primary.
    if string.find(result, 'READONLY') then return redis.error_reply('READONLY the server has become a replica') end
    -- Redis 6 puts the place in the script before the error's code.
    result = string.match(result, ': %-(%u%u+ .*)') or result
  end
  results[i] = result
end
if numbered then call('HSET', ledger, 'last', last) end
return results

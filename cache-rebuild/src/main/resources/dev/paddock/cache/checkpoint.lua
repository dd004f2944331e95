-- Replaces a checkpoint, unless it was written under a larger token. Returns 1 if it did.
-- KEYS  the checkpoint
-- ARGV  the record: a version byte, the token as 8 bytes that sort as unsigned, and the text

local stored = redis.call('GET', KEYS[1])
if stored and #stored >= 9 and stored:byte(1) == ARGV[1]:byte(1) then
  local stored_high, stored_low = struct.unpack('>I4I4', stored, 2)
  local high, low = struct.unpack('>I4I4', ARGV[1], 2)
  if stored_high > high or (stored_high == high and stored_low > low) then
    return 0
  end
end
redis.call('SET', KEYS[1], ARGV[1])
return 1

-- One script runs a batch of operations for one cache and one hash tag. It is made of prelude.lua, filter.lua,
-- entry.lua, near.lua and batch.lua, in that order. Times are milliseconds of this server's clock.
--
-- KEYS  generation, filter, next filter, set of marked keys; then one key per operation
-- ARGV  this primary's id, a random 8-byte id, the wake channel; then a record and a body per operation

local GENERATION, FILTER, NEXT_FILTER, MARKED = KEYS[1], KEYS[2], KEYS[3], KEYS[4]
local server, fresh_id, wake_channel = ARGV[1], ARGV[2], ARGV[3]
local VERSION = 1
local NOBODY = '\0\0\0\0\0\0\0\0'

-- Answers, numbered as in Answer.Kind.
local DONE, HIT, TICKET, IS_MARKED, BUSY, REFUSED, FILTERED, NO_FILTER, FAILED = 0, 1, 2, 3, 4, 5, 6, 7, 8

local time = redis.call('TIME')
local now = time[1] * 1000 + time[2] / 1000

-- Each takes the operation's key, its record and its body, and returns an answer with optional data.
local operations = {}

-- The generation, and the headers of its filters, once they have been read.
local current
local filters = {}

local function new_generation()
  redis.call('SET', GENERATION, string.char(VERSION) .. fresh_id .. server)
  current, filters = fresh_id, {}
end

-- A generation that is missing, or was made under another primary, may have missed invalidations.
local function generation()
  if not current then
    local stored = redis.pcall('GET', GENERATION)
    if type(stored) == 'string' and stored:byte(1) == VERSION and stored:sub(10) == server then
      current = stored:sub(2, 9)
    else
      new_generation()
    end
  end
  return current
end

function operations.CLEAR()
  new_generation()
  redis.call('UNLINK', FILTER, NEXT_FILTER)
  return DONE
end

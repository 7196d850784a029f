// The coroutine cases on Kotlin. It prints their rows of per-call.csv.
import java.lang.management.ManagementFactory
import java.lang.reflect.Modifier
import kotlin.coroutines.*
import kotlin.coroutines.intrinsics.*
import sun.misc.Unsafe

object Token
object Post
class Item

lateinit var version: String
val item = Item()
var kept: Any? = null
var suspends = true
var parked: Continuation<Any>? = null
var reply: Any = Token

fun process(post: Post) { kept = post }

// Direct style.
fun token() = Token
fun post(token: Token, item: Item) = Post.also { kept = item }

// Callbacks.
var waitingForToken: ((Token) -> Unit)? = null
var waitingForPost: ((Post) -> Unit)? = null
fun token(then: (Token) -> Unit) { if (suspends) waitingForToken = then else then(Token) }
fun post(token: Token, item: Item, then: (Post) -> Unit) { if (suspends) waitingForPost = then else then(Post) }
fun callbacks(item: Item) = token { token -> post(token, item) { process(it) } }
fun callbacks(item: Item, done: () -> Unit) = token { token -> post(token, item) { process(it); done() } }
fun deliver() { waitingForToken!!(Token); waitingForPost!!(Post) }

// Suspending functions. A step that ends in its suspension has no object of its own.
@Suppress("UNCHECKED_CAST")
fun park(continuation: Continuation<*>, value: Any) { parked = continuation as Continuation<Any>; reply = value }
suspend fun <T : Any> step(value: T): T =
    suspendCoroutineUninterceptedOrReturn { if (suspends) { park(it, value); COROUTINE_SUSPENDED } else value }
suspend fun <T : Any> safeStep(value: T): T = suspendCoroutine { park(it, value) }
suspend fun tokenWithState(): Token = step(Token).also { kept = it }
suspend fun postWithState(token: Token, item: Item): Post = step(Post).also { post(token, item) }

suspend fun postItem(item: Item) { val token = step(Token); val post = step(Post); post(token, item); process(post) }
suspend fun postItemSafely(item: Item) { val token = safeStep(Token); val post = safeStep(Post); post(token, item); process(post) }
suspend fun postItemNested(item: Item) { process(postWithState(tokenWithState(), item)) }
suspend fun postItemRepeatedly(times: Int) { var left = times; while (left-- > 0) process(step(Post)) }
class Poster { suspend fun send(item: Item) { val token = step(Token); val post = step(Post); post(token, item); process(post) } }

object Done : Continuation<Unit> {
    override val context get() = EmptyCoroutineContext
    override fun resumeWith(result: Result<Unit>) = result.getOrThrow()
}

fun resumeAll() { while (true) (parked ?: return).also { parked = null }.resume(reply) }

// A compiled suspending function takes its continuation last, so it can be called with no wrapper.
@Suppress("UNCHECKED_CAST")
fun <A> started(function: suspend (A) -> Unit, argument: A): () -> Unit {
    val compiled = function as (A, Continuation<Unit>) -> Any?
    return { compiled(argument, Done); resumeAll() }
}

val unsafe = Unsafe::class.java.getDeclaredField("theUnsafe").apply { isAccessible = true }.get(null) as Unsafe
val threads = ManagementFactory.getThreadMXBean() as com.sun.management.ThreadMXBean
val cell = arrayOfNulls<Any>(1)
val cellOffset = Unsafe.ARRAY_OBJECT_BASE_OFFSET.toLong()

// With a heap this small, a compressed reference is the object's address.
fun addressOf(value: Any): Int { cell[0] = value; return unsafe.getInt(cell, cellOffset) }
fun objectAt(address: Int): Any { unsafe.putInt(cell, cellOffset, address); return cell[0]!! }

fun sizeOf(value: Any): Int {
    val fields = generateSequence<Class<*>>(value.javaClass) { it.superclass }.flatMap { it.declaredFields.asSequence() }
        .filter { !Modifier.isStatic(it.modifiers) }
    // Every field in these objects is a reference or an int, after a 12-byte header.
    return (12 + 4 * fields.count() + 7) / 8 * 8
}

// Objects lie one after another, so those between two markers are the call's.
fun row(name: String, suspending: Boolean = true, call: () -> Unit) {
    suspends = suspending
    repeat(100) { call() }
    val thread = Thread.currentThread().id
    while (true) {
        val before = threads.getThreadAllocatedBytes(thread)
        var at = addressOf(Any()) + 16
        call()
        val end = addressOf(Any())
        val bytes = threads.getThreadAllocatedBytes(thread) - before - 32
        if ((end - at).toLong() != bytes) continue
        var objects = 0
        while (at < end) { at += sizeOf(objectAt(at)); objects++ }
        check(at == end) { "the heap walk for $name disagrees with the byte counter" }
        return println("coroutine/$name,Kotlin $version on OpenJDK ${Runtime.version().feature()},$objects,$bytes")
    }
}

fun main(arguments: Array<String>) {
    version = arguments[0]
    row("direct") { process(post(token(), item)) }
    row("callbacks/sync", false) { callbacks(item) }
    row("callbacks/deferred") { callbacks(item); deliver() }
    row("callbacks/deferred_with_completion") { callbacks(item) {}; deliver() }
    row("suspend/never_suspends", false, started(::postItem, item))
    row("suspend/suspends_twice_intrinsic", true, started(::postItem, item))
    row("suspend/suspends_twice_suspendCoroutine", true, started(::postItemSafely, item))
    row("suspend/suspends_twice_nontail_callees", true, started(::postItemNested, item))
    row("suspend/suspends_twice_member_function", true, started(Poster()::send, item))
    row("suspend/suspends_twice_via_startCoroutine") { val own = item; suspend { postItem(own) }.startCoroutine(Done); resumeAll() }
    row("suspend/loop_suspends_1", true, started(::postItemRepeatedly, 1))
    row("suspend/loop_suspends_10", true, started(::postItemRepeatedly, 10))
}

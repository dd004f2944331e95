package dev.paddock.testbed;

import com.github.dockerjava.api.DockerClient;
import com.github.dockerjava.api.model.ExposedPort;
import com.github.dockerjava.api.model.PortBinding;
import com.github.dockerjava.api.model.Ports.Binding;
import java.util.Objects;
import java.util.function.Consumer;
import org.testcontainers.DockerClientFactory;
import org.testcontainers.containers.GenericContainer;
import org.testcontainers.containers.wait.strategy.AbstractWaitStrategy;
import org.testcontainers.utility.DockerImageName;

/** A server in a container, published on a fixed port so that it keeps its address across restarts. */
final class ContainerHost implements Host {
    private final DockerClient docker = DockerClientFactory.lazyClient();
    private final String image;
    private final GenericContainer<?> container;

    ContainerHost(String image, int port, int innerPort, Consumer<GenericContainer<?>> settings) {
        this.image = image;
        container = new GenericContainer<>(DockerImageName.parse(image));
        container.addExposedPort(innerPort);
        container.withCreateContainerCmdModifier(create -> Objects.requireNonNull(create.getHostConfig())
                .withPortBindings(
                        new PortBinding(Binding.bindIpAndPort(Ports.HOST, port), ExposedPort.tcp(innerPort))));
        container.setWaitStrategy(new AbstractWaitStrategy() {
            @Override
            protected void waitUntilReady() {
                // Server waits for an answer, after restarts too.
            }
        });
        settings.accept(container);
    }

    @Override
    public void start() {
        if (container.getContainerId() == null) {
            container.start();
        } else {
            docker.startContainerCmd(container.getContainerId()).exec();
        }
    }

    @Override
    public void checkRunning() {
        if (!container.isRunning()) {
            throw new IllegalStateException("The container of " + image + " has ended:\n" + container.getLogs());
        }
    }

    @Override
    public void stop() {
        if (container.isRunning()) {
            thaw();
            docker.stopContainerCmd(container.getContainerId()).exec();
        }
    }

    @Override
    public void kill() {
        if (container.isRunning()) {
            signal("KILL");
            Support.await("the container to end", () -> !container.isRunning());
        }
    }

    @Override
    public void freeze() {
        signal("STOP");
    }

    @Override
    public void thaw() {
        signal("CONT");
    }

    private void signal(String name) {
        docker.killContainerCmd(container.getContainerId()).withSignal(name).exec();
    }

    @Override
    public void wipe() {
        container.stop();
    }

    @Override
    public String kind() {
        return "container " + image;
    }
}

package dev.paddock.spring.shop;

import jakarta.persistence.Entity;
import jakarta.persistence.Id;
import jakarta.persistence.Version;

@Entity
public class Note {
    @Id
    public long id;

    public String text;

    @Version
    public Integer version;

    protected Note() {}

    public Note(long id, String text) {
        this.id = id;
        this.text = text;
    }
}
